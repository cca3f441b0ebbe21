package gavel

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/model"
	"github.com/gavel/gavel/pkg/playbook"
	"github.com/gavel/gavel/pkg/protocol"
	"github.com/gavel/gavel/pkg/reader"
	"github.com/gavel/gavel/pkg/roles"
	"github.com/gavel/gavel/pkg/tools"
)

// ReaderOff, as Models.Reader, leaves every finding to a chat model or a person.
const ReaderOff = "off"

// NoModelError means that a playbook can call on speakers, such as the judge, that have no model.
type NoModelError struct {
	Playbook string
	Speakers []string
}

func (e *NoModelError) Error() string {
	return fmt.Sprintf("no model is configured for %s in playbook %s", strings.Join(e.Speakers, ", "), e.Playbook)
}

type (
	// Prompt is one question to Models.Chat.
	Prompt = model.Prompt
	// Tool is a look-up written in Go.
	Tool = tools.Func
)

// Models is what answers questions in a process. A playbook of rules needs none of it set.
type Models struct {
	// Model serves the roles for which a playbook names no model.
	Model model.Config
	// Chat answers in place of an endpoint. Model then only names it, and gives its price and context size.
	Chat model.Func
	// Reader is the name of a release of the built-in reader, a folder of weights, or [ReaderOff].
	// By default, the usual release is downloaded when a finding first needs it.
	Reader string
	// Tools are the functions that a playbook's tools name with `func`.
	Tools map[string]Tool
	// Say is told of the reader's download, and of its failures. By default they go to the log.
	Say func(format string, args ...any)
}

// Runner checks the settings, and returns them as the roles take them. It loads nothing and makes no request.
func (m Models) Runner() (runner roles.Runner, err error) {
	if m.Chat != nil {
		m.Model = model.FuncConfig(m.Model)
		m.Model.Model = cmp.Or(m.Model.Model, "func")
	}
	if m.Model.Model != "" || m.Model.URL != "" {
		if err := m.Model.Validate(); err != nil {
			return runner, fmt.Errorf("the default model: %w", err)
		}
		runner.Default = m.Model
	}
	if m.Say == nil {
		m.Say = func(string, ...any) {}
	}
	if m.Reader != ReaderOff {
		if runner.Reader, err = roles.ReaderNamed(cmp.Or(m.Reader, reader.Default), m.Say); err != nil {
			return runner, fmt.Errorf("the reader: %w", err)
		}
	}
	return runner, nil
}

// Require returns a [*NoModelError] unless each of the roles has a model wherever a playbook can call on it.
func (m Models) Require(among []ledger.Role, books ...*playbook.Playbook) error {
	runner, err := m.Runner()
	if err != nil {
		return err
	}
	for _, book := range books {
		var lacking []string
		for _, task := range protocol.PathsOf(book).Speakers() {
			// Under rules, what no model can read goes to a person.
			if !book.Ruled() && slices.Contains(among, task.Role) && len(runner.Models(book, task)) == 0 {
				lacking = append(lacking, task.Speaker())
			}
		}
		if len(lacking) > 0 {
			return &NoModelError{book.Name, lacking}
		}
	}
	return nil
}
