package cli

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/gavel/gavel/internal/dev/sim"
)

func TestCommandsRespectAClaim(t *testing.T) {
	d := newDesk(t)
	var garbled atomic.Bool
	d.setScript(func(call *sim.Call) {
		if scores, ok := call.Answer["scores"].(map[string]any); ok {
			scores["facts"] = map[string]any{"score": 1, "reason": "Unproven."}
			// A judge with no usable reply holds the case, and it can be retried.
			if garbled.Load() {
				call.Text = new("No JSON.")
			}
		}
	})
	server := d.serve()
	base := server.says(`listening listen=(\S+)`)
	server.natsURL()
	for _, id := range []string{"a", "b", "c", "d"} {
		garbled.Store(id == "d")
		for _, post := range [][2]string{{"/v1/cases?wait=60", kettle(id)}, {"/v1/case/claim?id=" + id, `{"by": "ana"}`}} {
			response, err := http.DefaultClient.Do(must(http.NewRequestWithContext(t.Context(), http.MethodPost, base+post[0], strings.NewReader(post[1]))))
			if err != nil {
				t.Fatal(err)
			}
			_ = response.Body.Close()
			same(t, post[0], response.StatusCode, http.StatusOK)
		}
	}
	d.gavel("cancel", "a").exits(1).says("ana has claimed", "--take-over")
	d.gavel("cancel", "a", "--by", "ben", "--reason", "Withdrawn.").exits(1).says("ana has claimed")
	d.gavel("cancel", "a", "--take-over", "--by", "ben").exits(2).says("needs --by NAME and --reason")
	d.gavel("cancel", "a", "--take-over", "--by", "ben", "--reason", "Withdrawn.").exits(0)
	d.gavel("show", "a").exits(0).prints("ben", "Withdrawn.")
	d.gavel("cancel", "b", "--by", "ana").exits(0)

	d.gavel("review", "c", "uphold", "--by", "ben", "--reason", "Sound.").exits(1).says("ana has claimed", "--take-over")
	d.gavel("review", "c", "find", "cause=fall", "--by", "ben", "--take-over").exits(2).says("needs --by NAME and --reason")
	d.gavel("review", "c", "uphold", "--by", "ben", "--reason", "Sound.", "--take-over").exits(0)

	d.gavel("retry", "d", "--by", "ben").exits(1).says("ana has claimed", "--take-over")
	d.gavel("retry", "--all").exits(0).says("d is left alone", "ana has claimed", "0 cases retried")
	d.gavel("retry", "--all", "--take-over").exits(2).says("needs --by NAME and --reason")
	d.gavel("retry", "--all", "--take-over", "--by", "ben", "--reason", "Mended.").exits(0).says("1 case retried")
}
