package api_test

import (
	"bufio"
	"encoding/json"
	"net/http"
	"strings"
	"testing"
)

// follow returns a function that reads the next block of an event stream, which is empty at its end.
func (s server) follow(query string) (next func() map[string]string) {
	response := s.open(http.MethodGet, "/v1/events"+query, nil)
	s.t.Cleanup(func() { _ = response.Body.Close() })
	same(s.t, "type", response.Header.Get("Content-Type"), "text/event-stream")
	lines := bufio.NewScanner(response.Body)
	return func() map[string]string {
		block := map[string]string{}
		for lines.Scan() && lines.Text() != "" {
			name, value, _ := strings.Cut(lines.Text(), ": ")
			block[name] = value
		}
		return block
	}
}

func told(block map[string]string) string {
	var body struct{ ID string }
	must(0, json.Unmarshal([]byte(block["data"]), &body))
	return block["event"] + " " + body.ID
}

func TestEventsResumeOnAnotherProcessAndMissNothing(t *testing.T) {
	bed := newBed(t, 1)
	s, other := serve(t, bed, settings{}), serve(t, bed, settings{})
	decide := func(id string) {
		s.post("/v1/cases?wait=60", kettle(id)).is(200)
		bed.Events()
	}
	decide("before")
	next := s.follow("?type=verdict,blocked")
	place := next()["id"]
	decide("a")
	first := next()
	same(t, "the first new event", told(first), "verdict a")
	decide("b")
	for from, want := range map[string]string{place: "verdict a", first["id"]: "verdict b", "": "verdict before"} {
		resumed := other.with("Last-Event-ID", from).follow("?type=verdict&playbook=kettle&after=0")
		resumed()
		same(t, "after "+from, told(resumed()), want)
	}
	s.with("Last-Event-ID", "9999").get("/v1/events").is(409, "another store")
	s.with("Last-Event-ID", "x").get("/v1/events").is(422, "header.Last-Event-ID")
	s.get("/v1/events?type=nope").is(422, "query.type")
}

func TestDrainingEndsStreamsAndWaits(t *testing.T) {
	bed := newBed(t, -1)
	s := serve(t, bed, settings{})
	next := s.follow("")
	next()
	waited := make(chan answer)
	go func() { waited <- s.post("/v1/cases?wait=300", kettle("a")) }()
	bed.Until("the case is stored", func() bool { return s.get("/v1/case?id=a").status == 200 })
	s.drain()
	(<-waited).is(202, `"running"`)
	same(t, "the stream's end", len(next()), 0)
}
