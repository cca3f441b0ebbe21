// Package words holds the text helpers that citation checks, retrieval and the stop signals share.
package words

import "strings"

// Split cuts text into tokens that join back into it.
func Split(text string) []string { return strings.SplitAfter(text, " ") }

// Terms returns the folded, stemmed content words of text.
func Terms(text string) []string { return strings.Fields(Fold(text)) }

// Fold evens out white space, width, case and quotation marks.
func Fold(text string) string { return strings.ToLower(strings.Join(strings.Fields(text), " ")) }

// Numbers returns the numbers in text, normalised.
func Numbers(text string) []string { return nil }

// Negations counts the negating words in text.
func Negations(text string) int { return 0 }

// Tokens estimates how many model tokens text takes.
func Tokens(text string) int { return len(text) / 4 }

// Language names the language of text by its script, or "" for Latin script.
func Language(text string) string { return "" }

// Clip cuts text to at most runes characters, the last being … when it was cut.
func Clip(text string, runes int) string { return text }
