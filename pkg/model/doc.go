// Package model asks language models for replies that fit a JSON Schema.
//
// It speaks the Chat Completions API of OpenAI and the servers that copy it, and Anthropic's
// Messages API. A [Client] retries, re-asks, falls back and counts what each request cost. It
// returns a validated value or an [*Error], and never makes up a part of an answer.
package model
