package engine

import (
	"cmp"
	"slices"
	"time"

	"github.com/outbox/outbox/internal/queue"
	"github.com/outbox/outbox/store"
	"github.com/outbox/outbox/sync/internal/work"
)

// drainGrace is how long a draining engine lets an attempt run before it stops it.
const drainGrace = 5 * time.Second

// pingGrace is how long a process that would otherwise end stays for a ping, which nobody else may send in time.
const pingGrace = 2 * time.Second

// recordResults records the attempts that have ended.
func (p *pass) recordResults() error {
	var ended []*attempt
	for _, a := range p.attempts {
		if a.ended {
			ended = append(ended, a)
		}
	}
	// A breaker counts failures in a row, so they are recorded in the order in which they ended.
	slices.SortFunc(ended, func(a, b *attempt) int { return a.endedAt().Compare(b.endedAt()) })
	claims, err := p.claimsOf(ended)
	if err != nil {
		return err
	}
	for _, a := range ended { // with no reads between them, the results are stored together
		_, backendErr := p.backend(a.work.Item.Origin)
		_, outagesErr := p.outagesAt(a.work.Item.Origin)
		if err := cmp.Or(backendErr, outagesErr); err != nil {
			return err
		}
	}
	for _, a := range ended {
		if err := p.recordResult(a, claims[a.work.Item.ID]); err != nil {
			return err
		}
	}
	return nil
}

// claimsOf reads the attempts' claims. That of an item which is no longer running is zero.
func (p *pass) claimsOf(attempts []*attempt) (map[queue.ID]store.Claim, error) {
	if len(attempts) == 0 {
		return map[queue.ID]store.Claim{}, nil
	}
	ids := make([]queue.ID, len(attempts))
	for i, a := range attempts {
		ids[i] = a.work.Item.ID
	}
	return p.tx.Claims(ids)
}

func (a *attempt) endedAt() time.Time { return a.work.Item.TriedAt.Add(a.duration) }

func (p *pass) recordResult(a *attempt, claim store.Claim) (err error) {
	it, found := a.work.Item, true
	it.ReplacedBy = claim.ReplacedBy
	// An earlier result of this pass may have replaced an item that has not succeeded, or changed a job's run.
	if claim.Number != it.Claim || !a.outcome.Succeeded() || it.IsRun() {
		if found, err = p.tx.Refresh(&it); err != nil {
			return err
		}
	}
	if _, keeps := p.Handlers[it.Kind].(work.OutputKeeper); keeps && found && it.State == queue.Cancelled {
		return p.addToHistory(a.work.Item, a.outcome, a.duration) // for its output
	}
	if !found || it.State != queue.Running || it.Claim != a.work.Item.Claim {
		return nil // it was cancelled or edited meanwhile
	}
	backend, err := p.backend(it.Origin)
	if err != nil {
		return err
	}

	outcome, rules := a.fairOutcome(backend.Backend), p.rules()
	p.trackShortage(outcome)
	if outcome.Verdict == (work.Unauthorized{Shared: true}) && it.ReplacedBy == 0 {
		backend.SignedOut = it.ID
	}
	if err := p.record(it, rules.Item(it, outcome, backend.Backend), outcome, a.duration); err != nil {
		return err
	}
	if missing, waits := outcome.Verdict.(work.NoPath); waits {
		p.missingPaths = append(p.missingPaths, missing.Path)
		return nil
	}
	if it.Origin == "" {
		return nil
	}
	backend.Backend, backend.changed = rules.Backend(backend.Backend, it, outcome, a.trial), true
	backend.accepted = backend.accepted || outcome.Succeeded()
	if busy, _ := outcome.Verdict.(work.Busy); busy.After > 0 {
		if err := p.tx.ClearUrgent(it.Lane); err != nil {
			return err
		}
	}
	return p.trackOutage(it.Route, outcome)
}

// fairOutcome is the attempt's outcome, unless that says nothing about its item. The item then just goes again.
func (a *attempt) fairOutcome(backend queue.Backend) work.Outcome {
	o := a.outcome
	_, retryable := o.Retryable()
	refused := o.Verdict == work.Unauthorized{Shared: true}
	revised := backend.Credential.Revision != a.work.Backend.Credential.Revision
	switch {
	case a.slept && retryable && o.Response.Status == 0:
		o.Verdict = work.Interrupted{MayHaveArrived: o.MayHaveArrived()}
		o.What = "The computer went to sleep in the middle of a try"
	case refused && backend.SignedOut != 0: // another item is paused for this already, and the rest wait as pending
		o.Verdict, o.Cure = work.Interrupted{}, ""
	case revised && (refused || work.Is[work.NoToken](o)): // the token is to be fetched afresh anyway
		o.Verdict, o.Cure = work.Interrupted{}, ""
	}
	return o
}

func (p *pass) addToHistory(it queue.Item, o work.Outcome, took time.Duration) error {
	var failure string
	if !o.Succeeded() {
		failure = o.What
	}
	return p.tx.Record(it, took, failure, o.Response)
}

// record saves an item as an attempt has left it, and adds the attempt to its history.
func (p *pass) record(before, after queue.Item, o work.Outcome, took time.Duration) error {
	if err := p.addToHistory(before, o, took); err != nil {
		return err
	}
	p.recorded = append(p.recorded, after)
	if err := p.save(after); err != nil {
		return err
	}
	if after.IsRun() {
		if err := p.recordRun(after, o); err != nil {
			return err
		}
	}
	if after.Job == "" {
		return nil
	}
	return p.announceResult(after)
}

func (p *pass) save(it queue.Item) error {
	if it.Kind == queue.KindPing {
		it.Failure = queue.Failure{} // so that no status tells of it
		if it.State.NeedsUser() {
			it.Finish(queue.Cancelled, "The ping was not delivered, and is dropped.", p.now)
		}
	}
	if err := p.tx.Update(it); err != nil {
		return err
	}
	if it.State == queue.Failed {
		return p.tx.CancelCorrected(it.Resource, p.now)
	}
	return nil
}

// findAttemptsToStop picks those whose item was cancelled or edited, those whose conditions have ended,
// and those that keep a draining engine too long and can safely be sent again.
func (p *pass) findAttemptsToStop() error {
	draining := p.draining.Load()
	if !p.triggers.recordsChanged && !p.triggers.conditionsChanged && !draining {
		return nil
	}
	running := p.running()
	if len(running) == 0 {
		return nil
	}
	claims, err := p.claimsOf(running)
	if err != nil {
		return err
	}
	for _, a := range running {
		it := &a.work.Item
		if it.IsLarge() { // reading its backend puts a new limit on bandwidth in force
			if _, err := p.backend(it.Origin); err != nil {
				return err
			}
		}
		var deadline time.Time
		if draining && !it.AtMostOnce && it.Kind != queue.KindPing {
			deadline = it.TriedAt.Add(drainGrace)
		}
		if claims[it.ID].Number != it.Claim || p.isDue(deadline) || !p.met(it.Conditions) {
			p.toStop = append(p.toStop, a)
		} else {
			p.wakeAt(deadline)
		}
	}
	return nil
}
