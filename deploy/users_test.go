package deploy_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/gavel/gavel/internal/dev/testbed"
	"github.com/gavel/gavel/internal/engine/worker"
	"github.com/gavel/gavel/pkg/bus"
	"github.com/gavel/gavel/pkg/bus/playbooks"
	"github.com/gavel/gavel/pkg/ledger"
	"github.com/gavel/gavel/pkg/model"
	"github.com/gavel/gavel/pkg/roles"
)

const (
	events   = "GAVEL_EVENTS"
	ownInfo  = "$JS.gavel.API.CONSUMER.INFO.GAVEL_EVENTS.subscriber"
	ownNext  = "$JS.gavel.API.CONSUMER.MSG.NEXT.GAVEL_EVENTS.subscriber"
	ownReset = "$JS.gavel.API.CONSUMER.RESET.GAVEL_EVENTS.subscriber"
)

// guarded has a subject of each stream that only Gavel may write to.
var guarded = []string{"gavel.events.verdict.kettle.k.1", "gavel.log.0.k.0.none.none", "$KV.GAVEL_STATE.playbook.forged"}

func TestWhatEachUserCanDo(t *testing.T) {
	c := startCluster(t, compose)
	store := must(bus.Connect(c.ctx, c.url("gavel", 0), bus.Options{Create: true}))(t)
	defer store.Close()
	must(playbooks.New(store).Add(c.ctx, testbed.LoadPlaybook(t, testbed.Playbook, nil), true))(t)
	admin := must(jetstream.New(c.connect(t, "gavel", 0)))(t)
	c.createSubscriber(t, admin)

	t.Run("a producer submits and a subscriber reads, through every node", func(t *testing.T) {
		c.startWorker(t, store)
		for node := range c.nodes {
			c.expectVerdict(t, node, testbed.Kettle(fmt.Sprint("case-", node)))
		}
		t.Run("with the Go client", c.testGoClient)
		t.Run("with the commands", c.testCommands)
	})
	t.Run("a subscriber replays from any point", func(t *testing.T) {
		conn := c.connect(t, "subscriber", 1)
		must(conn.RequestWithContext(c.ctx, ownReset, []byte(`{"seq": 1}`)))(t)
		if first := c.nextVerdict(t, conn); first.ID != "case-0" {
			t.Errorf("the replay began with %q", first.ID)
		}
	})
	t.Run("Gavel sees the storage limit", func(t *testing.T) {
		if free := must(store.FreeBytes(c.ctx))(t); free < 15<<30 || free > 16<<30 {
			t.Errorf("%d bytes are free, want just under 16 GiB", free)
		}
	})
	t.Run("no one connects without the right password", func(t *testing.T) {
		for _, user := range []string{"", "gavel@", "gavel:" + c.settings["NATS_PRODUCER_PASSWORD"] + "@", "route:" + c.settings["NATS_ROUTE_PASSWORD"] + "@"} {
			if _, err := nats.Connect("nats://"+user+c.nodes[0].Addr().String(), nats.Timeout(patience)); !errors.Is(err, nats.ErrAuthorization) {
				t.Errorf("connecting as %q: %v", user, err)
			}
		}
	})
	t.Run("all else is refused", c.testRefusals)
	t.Run("no one hears another user's inbox", c.testInboxes)
	t.Run("a reply subject writes nothing", func(t *testing.T) { c.testReplySubjects(t, admin) })
}

func (c *cluster) testRefusals(t *testing.T) {
	forbidden := append([]string{
		"$JS.API.STREAM.PURGE.GAVEL_EVENTS", "$JS.API.STREAM.DELETE.GAVEL_EVENTS", "$JS.API.STREAM.MSG.DELETE.GAVEL_EVENTS",
		"$JS.API.STREAM.UPDATE.GAVEL_EVENTS", "$JS.API.STREAM.CREATE.COPY", "$JS.API.STREAM.SNAPSHOT.GAVEL_LOG_0",
		"$JS.API.STREAM.MSG.GET.GAVEL_LOG_0", "$JS.API.STREAM.MSG.GET.GAVEL_SUBMIT", "$JS.API.DIRECT.GET.KV_GAVEL_STATE",
		"$JS.API.CONSUMER.MSG.NEXT.GAVEL_LOG_0.judge", "$JS.ACK.GAVEL_LOG_0.judge.1.1.1.1.0",
		"$JS.API.CONSUMER.MSG.NEXT.GAVEL_EVENTS.other", "$JS.ACK.GAVEL_EVENTS.other.1.1.1.1.0", "$JS.API.CONSUMER.DELETE.GAVEL_EVENTS.subscriber",
		// Every way to set a deliver subject.
		"$JS.API.CONSUMER.CREATE.GAVEL_EVENTS", "$JS.API.CONSUMER.CREATE.GAVEL_EVENTS.subscriber",
		"$JS.API.CONSUMER.CREATE.GAVEL_EVENTS.subscriber.gavel.events.verdict", "$JS.API.CONSUMER.DURABLE.CREATE.GAVEL_EVENTS.subscriber",
	}, guarded...)
	for _, subject := range slices.Clone(forbidden) {
		forbidden = append(forbidden, strings.Replace(subject, "$JS.API.", "$JS.gavel.API.", 1))
	}
	allowed := map[string]string{"producer": "gavel.submit", "subscriber": ownInfo}
	for user, theOthers := range map[string][]string{"producer": {ownInfo, ownNext, ownReset}, "subscriber": {"gavel.submit"}} {
		conn := c.connect(t, user, 2)
		expectRefusal := func(act, subject string, err error) {
			// The server's refusal comes before its answer to the flush.
			if err = errors.Join(err, conn.FlushTimeout(patience), conn.LastError()); !errors.Is(err, nats.ErrPermissionViolation) ||
				!strings.Contains(err.Error(), fmt.Sprintf("%s to %q", act, subject)) {
				t.Errorf("%s: %s to %s was not refused", user, act, subject)
			}
		}
		for _, subject := range append(theOthers, forbidden...) {
			expectRefusal("Publish", subject, conn.Publish(subject, nil))
		}
		// This header has the server publish a report on the message.
		traced := &nats.Msg{Subject: allowed[user], Header: nats.Header{"Nats-Trace-Dest": {guarded[0]}}}
		expectRefusal("Publish", guarded[0], conn.PublishMsg(traced))
		for _, subject := range []string{">", "gavel.log.>", "gavel.submit", "gavel.events.>", "$JS.>"} {
			_, err := conn.SubscribeSync(subject)
			expectRefusal("Subscription", subject, err)
		}
	}
}

// All are on one node, so that a flush shows what each was sent.
func (c *cluster) testInboxes(t *testing.T) {
	requests := map[string]string{"gavel": "$JS.API.INFO", "producer": "gavel.submit", "subscriber": ownInfo}
	conns, taps := map[string]*nats.Conn{}, map[string]*nats.Subscription{}
	for user := range requests {
		conns[user] = c.connect(t, user, 0)
		taps[user] = must(conns[user].SubscribeSync("_INBOX.of.*"))(t)
		must(conns[user].RTT())(t)
	}
	for user, subject := range requests {
		must(0, conns[user].PublishRequest(subject, "_INBOX.of."+user, nil))(t)
		if heard := must(taps[user].NextMsgWithContext(c.ctx))(t); heard.Subject != "_INBOX.of."+user {
			t.Errorf("%s heard %s", user, heard.Subject)
		}
	}
	for user, tap := range taps {
		must(conns[user].RTT())(t)
		if waiting, _, err := tap.Pending(); waiting > 0 || err != nil {
			t.Errorf("%s heard %d answers to others; error: %v", user, waiting, err)
		}
	}
}

// A pull's reply subject is where its events are delivered, and no permission covers it.
func (c *cluster) testReplySubjects(t *testing.T, admin jetstream.JetStream) {
	positions := func() map[string]uint64 {
		last := map[string]uint64{}
		for _, name := range []string{events, "GAVEL_LOG_0", "KV_GAVEL_STATE", "GAVEL_SUBMIT"} {
			last[name] = must(admin.Stream(c.ctx, name))(t).CachedInfo().State.LastSeq
		}
		return last
	}
	want := positions()
	for node := range c.nodes {
		producer, subscriber := c.connect(t, "producer", node), c.connect(t, "subscriber", node)
		for _, target := range append(guarded, "gavel.submit") {
			must(subscriber.RequestWithContext(c.ctx, ownReset, []byte(`{"seq": 1}`)))(t)
			must(0, subscriber.PublishRequest(ownNext, target, []byte(`{"batch": 1, "no_wait": true}`)))(t)
			must(0, subscriber.PublishRequest(ownInfo, target, nil))(t)
			must(subscriber.RequestWithContext(c.ctx, ownInfo, nil))(t)
			if target == "gavel.submit" {
				continue // A producer may write there.
			}
			must(0, producer.PublishRequest("gavel.submit", target, nil))(t)
			must(producer.RequestWithContext(c.ctx, "gavel.submit", nil))(t)
			want["GAVEL_SUBMIT"] += 2
		}
	}
	// Inside Gavel's account the same request does write. Waiting for that also gives the others time to.
	for _, target := range guarded {
		must(0, admin.Conn().PublishRequest("$JS.API.INFO", target, nil))(t)
	}
	for _, name := range []string{events, "GAVEL_LOG_0", "KV_GAVEL_STATE"} {
		want[name]++
		c.until(t, "the gavel user's own reply is in "+name, func() bool { return positions()[name] >= want[name] })
	}
	if got := positions(); !maps.Equal(got, want) {
		t.Errorf("the streams end at %v, want %v", got, want)
	}
}

func TestNATSPodRefusesAnEmptyPassword(t *testing.T) {
	secret := newSettings(t, "")
	start := func(secret map[string]string) string {
		pod := kubernetes(t, secret).nats[0]
		cmd := exec.Command("sh", "-c", strings.Replace(pod.args[0], "exec nats-server", "echo started", 1)) //nolint:gosec // our own manifest
		for name, value := range pod.env {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
		output, _ := cmd.CombinedOutput() // The output tells how far it got.
		return string(output)
	}
	if output := start(secret); !strings.HasPrefix(output, "started") {
		t.Fatalf("with every password: %s", output)
	}
	for name := range secret {
		if strings.HasSuffix(name, "_PASSWORD") && name != "POSTGRES_PASSWORD" {
			lacking := maps.Clone(secret)
			lacking[name] = ""
			if output := start(lacking); strings.Contains(output, "started") || !strings.Contains(output, name) {
				t.Errorf("with an empty %s: %s", name, output)
			}
		}
	}
}

func (c *cluster) startWorker(t *testing.T, store *bus.Bus) {
	ctx, stop := context.WithCancel(c.ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		worker.Run(ctx, store, worker.Options{Roles: ledger.Roles(), Concurrency: 4, Drain: patience, Runner: roles.Runner{
			Client: model.NewClient(model.Options{}), Default: model.Config{URL: c.settings["GAVEL_MODEL_URL"], Model: "sim"},
		}})
	}()
	t.Cleanup(func() { stop(); <-done })
}

func (c *cluster) createSubscriber(t *testing.T, admin jetstream.JetStream) {
	must(admin.CreateConsumer(c.ctx, events, jetstream.ConsumerConfig{Durable: "subscriber", FilterSubject: "gavel.events.>"}))(t)
}

func (c *cluster) expectVerdict(t *testing.T, node int, submitted ledger.Case) {
	t.Helper()
	producer := must(jetstream.New(c.connect(t, "producer", node)))(t)
	must(producer.Publish(c.ctx, "gavel.submit", must(json.Marshal(submitted))(t)))(t)
	if verdict := c.nextVerdict(t, c.connect(t, "subscriber", node)); verdict.ID != submitted.ID || verdict.Status != ledger.Decided {
		t.Errorf("the next verdict is %+v, want %s decided", verdict, submitted.ID)
	}
}

// nextVerdict reads and acknowledges events as far as the next verdict.
func (c *cluster) nextVerdict(t *testing.T, subscriber *nats.Conn) (verdict ledger.Result) {
	t.Helper()
	consumer := must(must(jetstream.NewWithDomain(subscriber, "gavel"))(t).Consumer(c.ctx, events, "subscriber"))(t)
	c.until(t, "a verdict arrives", func() bool {
		msg, err := consumer.Next(jetstream.FetchMaxWait(5 * time.Second))
		if errors.Is(err, nats.ErrTimeout) {
			return false
		}
		must(0, must(msg, err)(t).DoubleAck(c.ctx))(t)
		return !strings.HasPrefix(msg.Subject(), "gavel.events.stop.") && json.Unmarshal(msg.Data(), &verdict) == nil
	})
	return verdict
}
