package cli

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"syscall"
	"testing"
)

// deafURL holds a loopback port on which nothing listens, so that connections are refused.
func deafURL(t *testing.T) string {
	socket, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = syscall.Close(socket) })
	if err := syscall.Bind(socket, &syscall.SockaddrInet4{Addr: [4]byte{127, 0, 0, 1}}); err != nil {
		t.Fatal(err)
	}
	name, err := syscall.Getsockname(socket)
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprintf("://user:hunter22@127.0.0.1:%d", name.(*syscall.SockaddrInet4).Port)
}

func TestUnreachableEndpointEndsTheRunAndItResumes(t *testing.T) {
	d := newDesk(t)
	file := d.cases("a")
	d.decide(file, "--model-url", "http"+deafURL(t), "--patience", "1ms").exits(2).says("cannot connect", "run the same command again").omits("hunter22")
	d.decide(file, "--json").exits(0).gives("a:decided")
	d.wantCalls(debateCalls)
}

func TestRefusedKeyEndsTheRunAndItResumes(t *testing.T) {
	d := newDesk(t)
	d.setFront(func(w http.ResponseWriter, r *http.Request) bool {
		key := r.Header.Get("Authorization")
		if key != "Bearer right-key" {
			http.Error(w, fmt.Sprintf(`{"error": {"message": %q}}`, "Incorrect key: "+key), http.StatusUnauthorized)
		}
		return key != "Bearer right-key"
	})
	args := d.working("decide", d.cases("a"), "--json", "--log-level", "debug")
	d.start(append([]string{"GAVEL_API_KEY=wrong-key"}, args...)...).wait().exits(2).gives().says("GAVEL_API_KEY was refused").omits("wrong-key")
	d.start(append([]string{"GAVEL_API_KEY=right-key"}, args...)...).wait().exits(0).gives("a:decided").omits("right-key")
	d.gavel("show", "a", "--json").exits(0).omits("wrong-key", "right-key")
}

func throttle(times int32, retryAfter string) func(http.ResponseWriter, *http.Request) bool {
	var seen atomic.Int32
	return func(w http.ResponseWriter, _ *http.Request) bool {
		if seen.Add(1) > times {
			return false
		}
		w.Header().Set("Retry-After", retryAfter)
		w.Header().Set("X-Should-Retry", "false")
		http.Error(w, `{"error": {"message": "slow down"}}`, http.StatusTooManyRequests)
		return true
	}
}

func TestThrottleLongerThanPatienceIsWaitedOut(t *testing.T) {
	d := newDesk(t)
	d.setFront(throttle(2, "3"))
	d.decide(d.cases("a"), "--json", "--patience", "2s").exits(0).gives("a:decided").says("throttling")
	d.wantCalls(debateCalls + 2)
}

func TestThrottleBeyondAllPatienceEndsTheRunAtOnce(t *testing.T) {
	d := newDesk(t)
	d.setFront(throttle(1, "1800"))
	d.decide(d.cases("a"), "--fresh").exits(2).says("The next try is in 30m0s", "--patience", "in place of --fresh")
}

func TestKilledRunResumesWithoutRepeatingAStoredStep(t *testing.T) {
	d := newDesk(t)
	file := d.cases("a", "b", "c")
	arrived, release := d.hold("facts")
	p := d.start(d.working("decide", file)...)
	cutShort := map[string]bool{}
	for range 3 {
		cutShort[receive(t, arrived)] = true
	}
	p.signal(syscall.SIGKILL)
	p.wait()
	release()

	d.start(d.working("decide", file, "--json")...).wait().exits(0).gives("a:decided", "b:decided", "c:decided")
	times := map[string]int{}
	for _, step := range d.calls() {
		times[step]++
	}
	same(t, "distinct steps", len(times), 3*debateCalls)
	for step, got := range times {
		same(t, "calls of step "+step, got, map[bool]int{false: 1, true: 2}[cutShort[step]])
	}
}

func TestInterruptedRunKeepsTheAnswerUnderWay(t *testing.T) {
	d := newDesk(t)
	file := d.cases("a")
	arrived, release := d.hold("facts")
	p := d.start(d.working("decide", file)...)
	receive(t, arrived)
	p.signal(syscall.SIGINT)
	p.says("Storing the answers")
	release()
	p.wait().exits(exitInterrupted).says("run the same command again")
	d.decide(file, "--json").exits(0).gives("a:decided")
	d.wantCalls(debateCalls)
}
