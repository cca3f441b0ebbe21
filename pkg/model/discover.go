package model

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"
)

const (
	discoveryTimeout = 3 * time.Second
	// A server can be restarted with another window, or replaced by another.
	discoveryLifetime = 5 * time.Minute
	// A list that hangs must not delay every call.
	slowListLifetime = 30 * time.Second
)

// server is what a self-hosted endpoint says about itself.
type server struct {
	provider string
	// ollamaAPI says that Ollama's own API is reachable, which a proxy may not pass on.
	ollamaAPI bool
	windows   map[string]int
	expires   time.Time
}

func (s server) window(model string) int {
	// llama.cpp answers with its one model whatever name it is given.
	if s.provider == "llamacpp" && len(s.windows) == 1 {
		for _, window := range s.windows {
			return window
		}
	}
	return cmp.Or(s.windows[model], s.windows[model+":latest"])
}

// directory asks servers what they are, and remembers.
type directory struct {
	http    *http.Client
	flights singleflight.Group
	servers sync.Map // by endpoint
}

func (d *directory) profile(ctx context.Context, t target) profile {
	provider := t.provider()
	if provider != auto && !profiles[provider].grammar {
		return profileFor(t.Config, server{})
	}
	id := t.Endpoint() + " " + provider
	if found, fresh := d.remembered(id); fresh {
		return profileFor(t.Config, found)
	}
	flight := d.flights.DoChan(id, func() (any, error) {
		found, fresh := d.remembered(id)
		if fresh {
			return found, nil
		}
		// Other callers share this look-up, so it outlives the one that began it.
		shared, cancel := context.WithTimeout(context.WithoutCancel(ctx), discoveryTimeout)
		defer cancel()
		switch latest, err := d.discover(shared, t); {
		case err == nil:
			found, found.expires = latest, time.Now().Add(discoveryLifetime)
		case errors.Is(err, errSlowList):
			found.expires = time.Now().Add(slowListLifetime)
		}
		d.servers.Store(id, found)
		return found, nil
	})
	select {
	case result := <-flight:
		found, _ := result.Val.(server)
		return profileFor(t.Config, found)
	case <-ctx.Done():
		return profileFor(t.Config, server{})
	}
}

func (d *directory) remembered(id string) (found server, fresh bool) {
	stored, _ := d.servers.Load(id)
	found, _ = stored.(server)
	return found, time.Now().Before(found.expires)
}

func (d *directory) discover(ctx context.Context, t target) (server, error) {
	var list struct {
		Data []struct {
			ID          string `json:"id"`
			OwnedBy     string `json:"owned_by"`
			MaxModelLen int    `json:"max_model_len"`
			Meta        struct {
				// This is one slot's share. n_ctx_train, beside it, is not what is served.
				Context int `json:"n_ctx"`
			} `json:"meta"`
		} `json:"data"`
	}
	if err := d.get(ctx, t, t.at(modelsPath), &list); err != nil {
		return server{}, err
	}
	owners := map[string]string{"llamacpp": "llamacpp", "vllm": "vllm", "library": "ollama", "ollama": "ollama"}
	found := server{windows: map[string]int{}}
	// Ollama gives a model's namespace as its owner, which can be anything, but it always gives a tag.
	tagged := len(list.Data) > 0
	for _, model := range list.Data {
		tagged = tagged && strings.Contains(model.ID, ":")
		found.provider = cmp.Or(found.provider, owners[model.OwnedBy])
		found.windows[model.ID] = max(model.MaxModelLen, model.Meta.Context, 0)
	}
	if found.provider != "ollama" && t.provider() != "ollama" && (found.provider != "" || !tagged) {
		return found, nil
	}
	var loaded struct {
		Models []struct {
			Name    string `json:"name"`
			Context int    `json:"context_length"`
		} `json:"models"`
	}
	err := d.get(ctx, t, t.atRoot("/api/ps"), &loaded)
	if errors.Is(err, errKeyRefused) {
		// The key was good for the list, so this is a proxy that passes only /v1.
		err = nil
	}
	if found.ollamaAPI = loaded.Models != nil; found.ollamaAPI {
		found.provider = "ollama"
	}
	for _, model := range loaded.Models {
		found.windows[model.Name] = max(model.Context, 0)
	}
	return found, err
}

var (
	errNotReady   = errors.New("the server is not ready to describe itself")
	errKeyRefused = errors.New("the server wants another key")
	errSlowList   = errors.New("the server was too slow to describe itself")
)

// get fills in what it can. It fails only if asking again later might tell more.
func (d *directory) get(ctx context.Context, t target, address url.URL, into any) error {
	response, reached, err := t.do(ctx, d.http, http.MethodGet, address, nil, t.authorization("generic"))
	if err != nil {
		if reached && ctx.Err() != nil {
			return errSlowList
		}
		return err
	}
	defer func() { _ = response.Body.Close() }()
	switch status := response.StatusCode; {
	case status == http.StatusOK:
		// A list in some other shape only means a generic server.
		_ = json.NewDecoder(io.LimitReader(response.Body, maxReplyBytes)).Decode(into)
	case status == http.StatusUnauthorized:
		return errKeyRefused
	case status == http.StatusTooManyRequests, status >= 500 && status != http.StatusNotImplemented:
		return errNotReady
	}
	return nil
}
