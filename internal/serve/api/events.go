package api

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/gavel/gavel/internal/cases/actions"
	"github.com/gavel/gavel/internal/cases/auth"
	"github.com/gavel/gavel/pkg/client"
	"github.com/gavel/gavel/pkg/ledger"
)

const (
	// streamLife makes a subscriber come back now and then, which spreads subscribers over new processes.
	streamLife = time.Hour
	// heartbeat keeps a proxy from closing a quiet stream.
	heartbeat = 15 * time.Second
	// sendPatience drops a subscriber that has stopped reading.
	sendPatience = 30 * time.Second
)

type eventsInput struct {
	Type        []string `query:"type" enum:"verdict,blocked,stop,review,failed,cancelled,overdue,rejected,erased,route_paused,route_resumed" doc:"Any of these, separated by commas."`
	Playbook    string   `query:"playbook" pattern:"^[a-z0-9_-]+$" maxLength:"200"`
	After       string   `query:"after" pattern:"^([0-9]{1,18}|[0-9a-f]{32})$" doc:"Start behind this event; 0 replays all. Without it, only new events come."`
	LastEventID string   `header:"Last-Event-ID" pattern:"^([0-9]{1,18}|[0-9a-f]{32})$" doc:"The same, and it wins."`
}

func (a *API) routeEvents() {
	op := route(a, "GET /v1/events", auth.Reader, huma.Operation{
		OperationID: "streamEvents", Summary: "Follow events", Errors: []int{http.StatusConflict},
		Description: "Server-sent events. The data of stop is a Stopped, that of overdue an Overdue, that of route_paused and route_resumed a RouteState, and that of the others a Result. A stream ends after an hour: resume it with Last-Event-ID.",
	}, a.events)
	schemaOf[ledger.Stopped](a)
	schemaOf[ledger.Overdue](a)
	op.Responses["200"].Content = map[string]*huma.MediaType{"text/event-stream": {Schema: &huma.Schema{Type: huma.TypeString}}}
}

func (a *API) events(ctx context.Context, in *eventsInput) (*huma.StreamResponse, error) {
	sub := client.Subscription{Playbook: in.Playbook}
	for _, name := range in.Type {
		sub.Types = append(sub.Types, ledger.EventType(name))
	}
	stream, err := a.actions.Stream(ctx, cmp.Or(in.LastEventID, in.After))
	if err != nil {
		return nil, err
	}
	return &huma.StreamResponse{Body: func(response huma.Context) {
		defer stream.End()
		_, w := humago.Unwrap(response)
		relay(ctx, w, stream, sub)
	}}, nil
}

func relay(ctx context.Context, w http.ResponseWriter, stream actions.Stream, sub client.Subscription) {
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no")
	control := http.NewResponseController(w)
	send := func(format string, args ...any) bool {
		_ = control.SetWriteDeadline(time.Now().Add(sendPatience)) // The write reports a dead connection.
		_, err := fmt.Fprintf(w, format, args...)
		return err == nil && control.Flush() == nil
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	events := stream.Events(ctx, sub, streamLife)
	// An id without data gives a subscriber its place before any event does.
	for open := send("retry: 1000\nid: %s\n\n", stream.Place(stream.After)); open; {
		select {
		case event, more := <-events:
			open = more && send("id: %s\nevent: %s\ndata: %s\n\n", stream.Place(event.Seq), event.Type, event.Body)
		case <-time.After(heartbeat):
			open = send(":\n\n")
		}
	}
}
