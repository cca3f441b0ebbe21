// Package serve has Gavel's ways in and out as its subpackages. Its own tests hold the API and the console to the same rights.
package serve
