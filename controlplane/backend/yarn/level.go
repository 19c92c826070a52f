package yarn

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"lakeform.local/lakeform/controlplane/backend"
	"lakeform.local/lakeform/schemas"
)

// level is the children of one queue after the pass.
type level struct {
	// members are those whose capacity lakeform sets.
	members []*queue
	// fixed is the others' form, if there are any, and taken their percentages.
	fixed map[form]bool
	taken float64
	// undeclared names one of the others whose share nobody declares.
	undeclared string
	// observed is the forms that the cluster has now.
	observed map[form]bool
}

// divide sets the capacities of a queue's children. A child whose share does
// not fit gets a fault, and the rest are divided without it.
func (r *renderer) divide(parent string, children []*queue) {
	for {
		l := r.levelOf(parent, children)
		f := r.formOf(l)
		if r.keep(l, children) {
			return
		}
		if r.assign(l, f); !r.refuseOne(l, f) {
			r.awaitEdits(l, f, children)
			return
		}
	}
}

func (r *renderer) levelOf(parent string, children []*queue) level {
	l := level{fixed: map[form]bool{}, observed: map[form]bool{}}
	declared := make(map[string]*queue, len(children))
	for _, q := range children {
		q.capacity, declared[q.Key] = "", q
		if q.present && q.writable() && q.End == backend.Stays && !r.keepsOwnShare(q) {
			l.members = append(l.members, q)
			q.capacity = backend.Unsure
		}
	}
	for _, path := range r.c.children[parent] {
		has, q := parseShare(r.c.get(path, keyCapacity)), declared[path]
		if r.c.get(path, keyCapacity) == "" {
			continue // YARN takes it for 0 in any form
		}
		if l.observed[has.form] = true; q != nil && (q.capacity != "" || !q.present) {
			continue
		}
		if l.fixed[has.form] = true; has.form == percent {
			l.taken += has.amount
		}
		if q == nil || !q.Remembered() || r.keepsOwnShare(q) {
			l.undeclared = path
		}
	}
	return l
}

// keepsOwnShare reports whether a queue was adopted without declaring a share.
func (r *renderer) keepsOwnShare(q *queue) bool {
	s := q.group.In(r.idc)
	return q.Exists && q.Tenure() == backend.Adopted && s.Weight == 0 && s.CapacityPercent == 0
}

// formOf prefers weights, which need no sum. It never turns weights into
// percentages: YARN can then keep the old shares until it restarts.
func (r *renderer) formOf(l level) form {
	weighted := slices.ContainsFunc(l.members, func(q *queue) bool { return q.group.In(r.idc).Weight > 0 })
	if !r.c.hasWeights || l.fixed[percent] || l.observed[percent] && !weighted {
		return percent
	}
	return weight
}

// minShare keeps every share above 0, at which YARN can keep the old one.
const minShare = 0.001

func (r *renderer) assign(l level, f form) {
	room, declared, without := 100-l.taken, 0.0, 0.0
	for _, q := range l.members {
		if s := q.group.In(r.idc); s.CapacityPercent > 0 && !q.stopping {
			declared += s.CapacityPercent
		} else if s.Weight == 0 && s.CapacityPercent == 0 {
			without++
		}
	}
	rest := 1.0
	if declared > 0 {
		rest = max((room-declared)/without, minShare)
	}
	amounts := make([]float64, len(l.members))
	for i, q := range l.members {
		s := q.group.In(r.idc)
		amounts[i] = cmp.Or(s.Weight, s.CapacityPercent, rest)
	}
	if f == percent {
		amounts = apportion(amounts, room)
	}
	for i, q := range l.members {
		q.capacity = share{f, amounts[i]}.String()
	}
}

// apportion scales amounts to add up to exactly a total, in thousandths.
func apportion(amounts []float64, total float64) []float64 {
	sum := 0.0
	for _, amount := range amounts {
		sum += amount
	}
	// Rounding the running total, not each part, keeps the sum exact.
	parts, running, given := make([]float64, len(amounts)), 0.0, 0.0
	units := math.Round(total / minShare)
	for i, amount := range amounts {
		running += amount
		upTo := min(max(math.Round(running/sum*units), given+1), units-float64(len(amounts)-1-i))
		parts[i], given = (upTo-given)*minShare, upTo
	}
	return parts
}

// refuseOne gives a fault to the most recently changed member whose new share
// does not fit beside the queues that lakeform leaves alone.
func (r *renderer) refuseOne(l level, f form) bool {
	var worst *queue
	declared, without := 0.0, 0.0
	for _, q := range l.members {
		if s := q.group.In(r.idc); s.CapacityPercent == 0 {
			without++
		} else if !q.stopping {
			declared += s.CapacityPercent
		}
	}
	over := f == percent && len(l.fixed) > 0 && l.taken+declared+without*minShare > 100+minShare/2
	for _, q := range l.members {
		s := q.group.In(r.idc)
		mixes := l.fixed[absolute] || l.undeclared != "" && (f == percent && s.Weight > 0 && r.c.hasWeights || f == weight && s.CapacityPercent > 0)
		changes := q.Fresh() && !q.stopping && (q.capacity != r.c.field(q.Key, keyCapacity) || over && s.CapacityPercent > parseShare(q.capacity).amount+minShare)
		if (over || mixes) && (changes || !q.Exists) && (worst == nil || q.Owner.Revision > worst.Owner.Revision) {
			worst = q
		}
	}
	if worst == nil {
		return false
	}
	worst.present = worst.Exists
	attribute, value := worst.group.ShareAttribute(r.idc)
	problem, fix := r.misfit(l, f, over)
	worst.faults.Conflict(attribute, value, problem, fix)
	return true
}

func (r *renderer) misfit(l level, f form, over bool) (problem, fix string) {
	others := fmt.Sprintf("siblings in %s whose shares lakeform does not set", r.idc)
	if l.undeclared != "" {
		others += ", such as " + l.undeclared + ","
	}
	switch {
	case l.fixed[absolute]:
		return fmt.Sprintf("cannot be mixed with the absolute resources that %s have", others), "Give them weights first"
	case over && l.taken > 100-minShare && r.c.hasWeights:
		return fmt.Sprintf("has no room: %s fill 100%%", others), "Import them, or run `lakeform doctor --fix` to turn their percentages into weights"
	case over:
		return fmt.Sprintf("would go over 100%%: %s take %s%%", others, schemas.Num(math.Round(l.taken*1000)/1000)), "Lower a share, or import those siblings"
	case f == percent:
		return fmt.Sprintf("cannot be mixed with the percentages that %s have", others), "Use capacity_percent, or import those siblings"
	}
	return fmt.Sprintf("cannot be mixed with the weights that %s have", others), "Use weight"
}
