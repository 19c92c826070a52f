package state

import (
	"cmp"
	"maps"
	"slices"

	"lakeform.local/lakeform/schemas"
)

// Move is a job whose rank, KPI group or, in the KPI tier, team has changed.
type Move struct {
	schemas.Ref
	// Before and After are nil for an ordinary job, and for none.
	Before, After *Standing
}

// Ranks returns the rank before and after.
func (m Move) Ranks() (before, after schemas.Rank) { return m.Before.rank(), m.After.rank() }

func (s *Standing) rank() schemas.Rank {
	if s == nil {
		return schemas.Ordinary
	}
	return s.Rank
}

// Rises reports whether the job's team gets a rank for it that it did not have.
func (m Move) Rises() bool { return m.After.Outranks(m.Before) }

// Outranks reports whether a standing is higher than an earlier one, or is another team's.
func (s *Standing) Outranks(earlier *Standing) bool {
	return s != nil && (earlier == nil || s.Rank.Height() > earlier.Rank.Height() || s.Team != earlier.Team)
}

// unsettle notes what a put may have changed in the lineage.
func (d *Draft) unsettle(old, now *Resource) {
	switch spec := now.Spec.(type) {
	case schemas.Claimant:
		if !SameNode(old, now) {
			d.unsettled = append(d.unsettled, now.Ref)
		}
	case *schemas.ResourceGroup:
		if spec.Parent == "" && (old == nil || old.Spec.(*schemas.ResourceGroup).Tier != spec.Tier) {
			d.retiered = append(d.retiered, now.ID)
		}
	}
}

// SameNode reports whether a job or a dataset, which may not have existed, has the same place in the lineage as before.
func SameNode(a, b *Resource) bool {
	if a == nil {
		return false
	}
	_, rankA := a.Spec.(schemas.Claimant).Claim()
	_, rankB := b.Spec.(schemas.Claimant).Claim()
	return a.Retiring == b.Retiring && rankA == rankB && slices.Equal(a.Links, b.Links)
}

// Rerank brings the standings up to date with the draft's resources, and
// returns the jobs that moved, in order of id. It visits only what depends for
// its rank on a changed resource, or gains one from it.
func (d *Draft) Rerank() (moves []Move) {
	for _, top := range d.retiered {
		for group, claimant := range d.MarkedUnder(schemas.ClaimsByGroup, top) {
			if schemas.TopOf(group).ID == top {
				d.unsettled = append(d.unsettled, claimant.Ref)
			}
		}
	}
	before := map[schemas.Ref]*Standing{}
	d.spread(d.withdraw(d.unsettled, before), before)
	d.unsettled, d.retiered = nil, nil
	for _, ref := range slices.SortedFunc(maps.Keys(before), schemas.Ref.Compare) {
		was, is := before[ref], d.Standing(ref)
		if ref.Kind == schemas.JobKind.Name && (was == nil || is == nil || was.Rank != is.Rank || was.Group != is.Group || was.Team != is.Team) {
			moves = append(moves, Move{ref, was, is})
		}
	}
	return moves
}

// withdraw removes the standings of refs and all that came through them, and
// returns every ref that it met. Jobs can hold each other up in a ring of
// datasets, so none can be kept just because it still has an offer.
func (d *Draft) withdraw(refs []schemas.Ref, before map[schemas.Ref]*Standing) []schemas.Ref {
	for i := 0; i < len(refs); i++ {
		standing := d.Standing(refs[i])
		if standing == nil {
			continue
		}
		before[standing.Ref] = standing
		d.file(standing, -1)
		for _, need := range d.needs(standing) {
			if below := d.Standing(need); below != nil && below.Via == standing.Ref {
				refs = append(refs, need)
			}
		}
	}
	return refs
}

// spread gives out ranks from refs on, best offer first, as Dijkstra's algorithm does.
func (d *Draft) spread(refs []schemas.Ref, before map[schemas.Ref]*Standing) {
	queue := tree(func(a, b offer) int { return cmp.Or(compareOffers(a, b), a.to.Compare(b.to)) })
	for _, ref := range refs {
		if best := d.bestOffer(ref); best.height > 0 {
			queue.Set(best)
		}
	}
	for o, more := queue.PopMin(); more; o, more = queue.PopMin() {
		old := d.Standing(o.to)
		if old != nil && compareOffers(old.taken(), o) < 0 {
			continue
		}
		standing := d.accept(o)
		if standing == nil {
			continue
		}
		if _, noted := before[o.to]; !noted {
			before[o.to] = old
		}
		if old != nil {
			d.file(old, -1)
		}
		d.file(standing, 1)
		for _, need := range d.needs(standing) {
			queue.Set(standing.offerTo(need))
		}
	}
}

// bestOffer has a height of 0 if there is none.
func (s *Snapshot) bestOffer(ref schemas.Ref) offer {
	best, r := offer{to: ref}, s.Get(ref)
	if r == nil {
		return best
	}
	consider := func(o offer) {
		if compareOffers(o, best) < 0 {
			best = o
		}
	}
	if group, rank := r.Spec.(schemas.Claimant).Claim(); group != "" && !r.Retiring && schemas.TierOf(s, group) == schemas.TierKPI {
		consider(offer{to: ref, height: rank.Height()})
	}
	consider(First(from(s.offers, offer{to: ref, height: schemas.P0.Height()}, func(o offer) bool { return o.to == ref })))
	if job, ok := r.Spec.(*schemas.Job); ok {
		for _, id := range job.Writes {
			if dataset := s.Standing(schemas.DatasetKind.Ref(id)); dataset != nil {
				consider(dataset.offerTo(ref))
			}
		}
	}
	return best
}

// accept returns nil for what can have no rank. A deleted job runs no more. A
// deleted dataset keeps its data, and so still joins its readers to its writers.
func (s *Snapshot) accept(o offer) *Standing {
	r := s.Get(o.to)
	if r == nil {
		return nil
	}
	standing := &Standing{Ref: r.Ref, Team: r.Spec.Owner(), Source: r.Ref, Via: o.via, Hops: o.hops}
	if standing.job, _ = r.Spec.(*schemas.Job); standing.job != nil && r.Retiring {
		return nil
	}
	if o.hops == 0 {
		standing.Group, standing.Rank = r.Spec.(schemas.Claimant).Claim()
	} else {
		via := s.Standing(o.via)
		standing.Group, standing.Rank, standing.Source = via.Group, via.Rank, via.Source
	}
	return standing
}
