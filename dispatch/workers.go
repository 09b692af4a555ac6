package dispatch

import (
	"context"
	"sync"
	"time"

	"github.com/kurirhq/kurir/commands"
	"github.com/kurirhq/kurir/domain"
)

// maxIdleWorkers is about as many as are busy at the top rate.
const maxIdleWorkers = 1024

// job is an attempt whose lease is committed.
type job struct {
	commands.Leased
	claim     *claim
	endpoint  *domain.Endpoint
	grantedAt domain.Time
}

// attempt sends one request. A shutdown lets it finish, so it has only the sender's timeout.
func (d *Dispatcher) attempt(j job) {
	ctx := context.Background()
	event, err := d.events.get(ctx, j.claim.lane.endpoint.source.partition, j.EventAt)
	a := domain.Attempt{Lease: *j.Lease}
	started := time.Now()
	if err == nil {
		a.Outcome = d.cfg.Sender.Send(ctx, Webhook{Endpoint: j.endpoint, Delivery: j.Delivery, Event: event, Lease: j.Lease})
	} else {
		d.cfg.Logger.Error("cannot read an event to send it", "delivery", j.Delivery, "error", err)
		a.Outcome = domain.Outcome{Class: domain.Interrupted, Error: "Kurir could not read the event from its log, and sent nothing"}
	}
	a.StartedAt = domain.TimeOf(started)
	a.FinishedAt = a.StartedAt.Add(time.Since(started))
	d.finished(j, a)
}

// workers runs each job at once on a goroutine. It reuses them, because TLS
// needs a deep stack, and growing a new one for each attempt costs microseconds.
type workers struct {
	work func(job)

	mu      sync.Mutex
	idle    []chan job // The last is the warmest.
	stopped bool
}

func (w *workers) start(j job) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if last := len(w.idle) - 1; last >= 0 {
		w.idle[last] <- j
		w.idle = w.idle[:last]
		return
	}
	jobs := make(chan job, 1)
	jobs <- j
	go func() {
		for j := range jobs {
			w.work(j)
			w.rest(jobs)
		}
	}()
}

func (w *workers) rest(jobs chan job) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.stopped || len(w.idle) >= maxIdleWorkers {
		close(jobs)
	} else {
		w.idle = append(w.idle, jobs)
	}
}

func (w *workers) stop() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, jobs := range w.idle {
		close(jobs)
	}
	w.idle, w.stopped = nil, true
}
