//go:build linux

package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"
)

// absence outlasts the 10 seconds after which a silent worker's task goes to another.
const absence = 12 * time.Second

// deck is some kinds of fault that take turns.
type deck struct {
	perRound int
	// early ones are long, so they begin in the first half of a storm.
	early bool
}

var (
	kills, stops, clocks  = &deck{perRound: 6}, &deck{perRound: 1}, &deck{perRound: 3, early: true}
	absences, partitions  = &deck{perRound: 2, early: true}, &deck{perRound: 1, early: true}
	ofServers, ofServices = &deck{perRound: 2, early: true}, &deck{perRound: 1, early: true}
)

// fault is one kind of harm. Its inflict returns once the harm is undone.
type fault struct {
	name    string
	deck    *deck
	needs   []ability
	inflict func(*harness, context.Context, blow) error
}

var (
	loneKill     = &fault{"worker killed with no other fault", nil, nil, (*harness).killAlone}
	totalOutage  = &fault{"all servers killed", nil, nil, (*harness).killServers}
	workerSkew   = &fault{"worker's clock set wrong", clocks, []ability{hasClocks}, (*harness).skewWorker}
	serverSkew   = &fault{"server's clock set wrong", clocks, []ability{hasClocks}, (*harness).skewServer}
	needsNetwork = []ability{hasNetwork}

	faults = []*fault{
		{"worker killed", kills, nil, (*harness).killWorker},
		loneKill,
		{"worker sent SIGTERM", stops, nil, (*harness).terminateWorker},
		{"worker paused", absences, nil, (*harness).pauseWorker},
		{"worker's traffic held", absences, nil, (*harness).holdWorker},
		{"worker partitioned", partitions, needsNetwork, partitionWorker(bothWays)},
		{"worker partitioned one way", partitions, needsNetwork, partitionWorker(nil)},
		workerSkew,
		serverSkew,
		{"log leader killed", ofServers, nil, (*harness).killLeader},
		{"server paused", ofServers, nil, onServer((*harness).pauseServer)},
		{"server partitioned", ofServers, needsNetwork, onServer((*harness).isolateServer)},
		{"server partitioned one way", ofServers, needsNetwork, onServer((*harness).deafenServer)},
		{"two servers parted", ofServers, needsNetwork, onServer((*harness).partServers)},
		{"server's disk full", ofServers, []ability{hasDisks}, onServer((*harness).fillServer)},
		{"server's power cut", ofServers, []ability{hasDisks}, onServer((*harness).unplugServer)},
		{"every disk's power cut", ofServers, []ability{hasDisks}, (*harness).unplugAll},
		totalOutage,
		{"database down", ofServices, []ability{hasDatabase}, onDatabase((*harness).stopDatabase)},
		{"database partitioned", ofServices, []ability{hasDatabase, hasNetwork}, onDatabase((*harness).isolateDatabase)},
		{"database's disk full", ofServices, []ability{hasDatabase, hasDisks}, onDatabase((*harness).fillServer)},
		{"database's power cut", ofServices, []ability{hasDatabase, hasDisks}, onDatabase((*harness).unplugServer)},
		{"model down", ofServices, nil, (*harness).stopModel},
	}
)

// blow is a fault with all its choices made, so that the seed alone fixes them.
type blow struct {
	*fault
	// at is the time from the start of the storm.
	at time.Duration
	// pick chooses the victim, and heads settles any other choice of two.
	pick  int
	heads bool
	// lag is from the start of a model call to the blow. It reaches past the answer, into the commit.
	lag time.Duration
	// down is how long a killed process stays down, and length how long other harm lasts.
	down, length time.Duration
	// size, from -1 to 1, is how wrong a clock is.
	size float64
}

// dealer plans storms. It deals each deck out before it shuffles again, so that a short run meets every kind.
type dealer struct {
	random *rand.Rand
	gap    time.Duration
	kinds  []*fault
	// hands holds what is left of each deck, and under nil the kinds that have yet to close a round.
	hands map[*deck][]*fault
}

func (d *dealer) between(from, to time.Duration) time.Duration {
	return from + time.Duration(d.random.Int64N(int64(to-from)))
}

func (d *dealer) blow(f *fault, within time.Duration) blow {
	b := blow{
		fault: f, at: d.between(0, within), pick: d.random.IntN(clusterSize * len(crews)), heads: d.random.IntN(2) == 0,
		down: d.between(d.gap/4, 2*d.gap), length: d.between(4*d.gap, 16*d.gap), size: 2*d.random.Float64() - 1,
	}
	if d.random.IntN(2) == 0 {
		b.lag = d.between(modelDelay, modelDelay+15*time.Millisecond)
	}
	return b
}

// stormLength is the time in which a storm's faults begin.
func (d *dealer) stormLength() time.Duration { return 16 * d.gap }

func (d *dealer) storm() (storm []blow) {
	for _, from := range []*deck{kills, stops, clocks, absences, partitions, ofServers, ofServices} {
		within := d.stormLength()
		if from.early {
			within /= 2
		}
		for range from.perRound {
			storm = append(storm, d.deal(from, within, func(f *fault) bool { return f.deck == from })...)
		}
	}
	return storm
}

// closing is a fault to follow a storm. Nothing comes after it, so each kind's recovery is timed at least once undisturbed.
func (d *dealer) closing() []blow {
	return d.deal(nil, 1, func(f *fault) bool { return f.deck != nil && f.deck.early && f.deck != clocks })
}

// deal returns one blow, unless no kind belongs.
func (d *dealer) deal(from *deck, within time.Duration, belongs func(*fault) bool) []blow {
	hand := d.hands[from]
	if len(hand) == 0 {
		hand = slices.DeleteFunc(slices.Clone(d.kinds), func(f *fault) bool { return !belongs(f) })
		d.random.Shuffle(len(hand), func(i, j int) { hand[i], hand[j] = hand[j], hand[i] })
	}
	if len(hand) == 0 {
		return nil
	}
	d.hands[from] = hand[1:]
	return []blow{d.blow(hand[0], within)}
}

// storm lets the blows overlap, and returns when all are undone.
func (h *harness) storm(ctx context.Context, blows []blow) {
	var open sync.WaitGroup
	for _, b := range blows {
		open.Go(func() {
			if sleep(ctx, b.at) {
				h.strike(ctx, b)
			}
		})
	}
	open.Wait()
}

func (h *harness) strike(ctx context.Context, b blow) {
	if err := b.inflict(h, ctx, b); err != nil {
		h.abort(fmt.Errorf("%s: %w", b.name, err))
	}
}

// harm is a fault as it happened. It ends when its cause is removed, or its process is started again.
type harm struct {
	*fault
	victim       string
	began, ended time.Time
}

func (h *harness) begin(b blow, victim string) (end func()) {
	h.logf("%s: %s", b.name, victim)
	began := time.Now()
	return func() {
		h.logf("  over: %s: %s", b.name, victim)
		h.note(func(r *report) { r.harms = append(r.harms, harm{b.fault, victim, began, time.Now()}) })
	}
}

func (h *harness) partition(ctx context.Context, b blow, victim string, broken []link) error {
	defer h.begin(b, victim)()
	mend, err := h.site.cut(broken)
	if err != nil {
		return err
	}
	sleep(ctx, b.length)
	return mend()
}

// oneWay picks one of the two directions.
func (b blow) oneWay(these, those []*host) []link {
	if b.heads {
		return links(these, those)
	}
	return links(those, these)
}

func (h *harness) skew(ctx context.Context, b blow, victim *host, by time.Duration) error {
	defer h.begin(b, victim.name)()
	victim.clock.shift(by)
	sleep(ctx, b.length)
	victim.clock.shift(-by)
	return nil
}

func (h *harness) stopModel(ctx context.Context, b blow) error {
	defer h.begin(b, "for every worker")()
	h.model.outages.Add(1)
	sleep(ctx, b.length)
	h.model.outages.Add(-1)
	return nil
}

func (h *harness) expectAlive(name string, p *process) {
	if closed(p.exited) {
		h.note(func(r *report) { r.found.add(crashed, name, "ended by itself with %s", p.cmd.ProcessState) })
	}
}
