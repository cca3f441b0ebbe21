package model

import (
	"context"
	"errors"
	"net/http"
	"time"
)

// Options configures a [Client].
type Options struct {
	HTTPClient *http.Client
	Backoff    time.Duration
	OnState    func(endpoint string, down bool, cause string)
}

// Client calls models.
type Client struct{}

// NewClient returns a client.
func NewClient(Options) *Client { return &Client{} }

// Ask returns a valid reply.
func (c *Client) Ask(context.Context, Request) (Reply, error) { return Reply{}, errors.ErrUnsupported }

// Window returns the context window.
func (c *Client) Window(_ context.Context, cfg Config) int { return cfg.ContextTokens }

// Probe makes one tiny completion.
func (c *Client) Probe(context.Context, Config) error { return errors.ErrUnsupported }
