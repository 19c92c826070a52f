package state

import (
	"cmp"
	"iter"

	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/schemas"
)

// Standing is the rank of a job, or of a dataset, above the ordinary.
//
// The lineage is a graph of jobs and datasets: a job depends on its upstream
// jobs and on what it reads, and a dataset on its writers. Each has the highest
// rank that is claimed by itself or by anything that depends on it. Among equal
// claims the nearest counts, and then the first by name, so standings follow
// from the declarations alone and are never stored.
type Standing struct {
	schemas.Ref
	Team  string
	Rank  schemas.Rank
	Group string
	// Source made the claim, Hops steps away. Via is the first of those steps,
	// and is zero for the source itself.
	Source, Via schemas.Ref
	Hops        int

	job *schemas.Job // whose offers are filed; nil for a dataset
}

// Standing returns nil for what is ordinary.
func (s *Snapshot) Standing(ref schemas.Ref) *Standing {
	if s.standings.Len() == 0 {
		return nil
	}
	standing, _ := s.standings.Get(&Standing{Ref: ref})
	return standing
}

// Place says where a job runs and why. It is empty for other kinds, and for a deleted job.
func (s *Snapshot) Place(ref schemas.Ref) (place wire.Standing) {
	if ref.Kind != schemas.JobKind.Name {
		return place
	}
	if standing := s.Standing(ref); standing != nil {
		if place.Rank, place.RunsIn = standing.Rank, standing.Group; standing.Hops > 0 {
			place.PromotedBy, place.Via = standing.Source.Short(), standing.Via.Short()
		}
	} else if r := s.Get(ref); r != nil && !r.Retiring {
		place.Rank, place.RunsIn = schemas.Ordinary, r.Spec.(*schemas.Job).ResourceGroup
	}
	return place
}

// Chain yields the steps from what a standing is of to its source.
func (s *Snapshot) Chain(standing *Standing) iter.Seq[schemas.Ref] {
	return func(yield func(schemas.Ref) bool) {
		for at := standing; at.Hops > 0 && yield(at.Via); {
			at = s.Standing(at.Via)
		}
	}
}

// Load counts the jobs of one team that run at one rank in a KPI group.
type Load struct {
	Group, Team string
	Rank        schemas.Rank
	Jobs        int
}

func compareLoads(a, b Load) int {
	return cmp.Or(comparePairs(a.Group, a.Team, b.Group, b.Team), cmp.Compare(a.Rank, b.Rank))
}

// Loads lists all that the KPI tier holds, by group.
func (s *Snapshot) Loads() []Load { return s.loads.Items() }

// LoadsIn yields what one group holds.
func (s *Snapshot) LoadsIn(group string) iter.Seq[Load] {
	return from(s.loads, Load{Group: group}, func(l Load) bool { return l.Group == group })
}

// offer is a rank that something could have. Those from KPI jobs are filed, so
// that a dataset's best is found without a look at each of its readers.
type offer struct {
	to           schemas.Ref
	height, hops int
	via          schemas.Ref
}

// compareOffers puts the better first.
func compareOffers(a, b offer) int {
	if a.height != b.height || a.hops != b.hops {
		return cmp.Or(b.height-a.height, a.hops-b.hops)
	}
	return a.via.Compare(b.via)
}

func compareFiled(a, b offer) int {
	if a.to != b.to {
		return a.to.Compare(b.to)
	}
	return compareOffers(a, b)
}

func (s *Standing) taken() offer { return offer{s.Ref, s.Rank.Height(), s.Hops, s.Via} }

func (s *Standing) offerTo(ref schemas.Ref) offer {
	return offer{ref, s.Rank.Height(), s.Hops + 1, s.Ref}
}

// needs lists what a standing passes its rank on to.
func (s *Snapshot) needs(standing *Standing) (needs []schemas.Ref) {
	if standing.job != nil {
		return standing.job.Needs()
	}
	for writer := range s.Marked(schemas.JobsByWrites, standing.ID) {
		needs = append(needs, writer.Ref)
	}
	return needs
}

// file adds a standing, or with a negative sign takes it out.
func (s *Snapshot) file(standing *Standing, sign int) {
	if sign > 0 {
		s.standings.Set(standing)
	} else {
		s.standings.Delete(standing)
	}
	if standing.job == nil {
		return
	}
	for _, need := range standing.job.Needs() {
		if sign > 0 {
			s.offers.Set(standing.offerTo(need))
		} else {
			s.offers.Delete(standing.offerTo(need))
		}
	}
	load := Load{Group: standing.Group, Team: standing.Team, Rank: standing.Rank}
	old, _ := s.loads.Get(load)
	if load.Jobs = old.Jobs + sign; load.Jobs == 0 {
		s.loads.Delete(load)
	} else {
		s.loads.Set(load)
	}
}
