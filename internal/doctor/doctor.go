// Package doctor looks for what is wrong with a set-up.
package doctor
