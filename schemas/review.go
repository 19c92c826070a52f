package schemas

import (
	"iter"
	"slices"
	"sync"
)

// Validator is a kind with rules across its own attributes. They run without a
// server, so `terraform validate` shows them.
type Validator interface {
	Validate(f *Findings)
}

// Reviewer is a kind with rules that involve other resources or the site.
// Review runs on each create and update, against the world as it would be
// after the whole change. References are checked for every kind.
type Reviewer interface {
	Review(r *Review)
}

// Informer is a kind that computes facts for policies, on deletes too.
type Informer interface {
	Facts(r *Review) []Field
}

// Marker is a kind whose rules need to find or sum resources quickly.
type Marker interface {
	Marks() []Mark
}

// Adopter is a kind that stands for an object that may exist before lakeform
// declares it.
type Adopter interface {
	// OutsideName is the object's name in its own system.
	OutsideName() string
}

// Claimant is a kind that can ask for a rank. It has that rank while the group
// is in the KPI tier, and passes it on to all that it depends on.
type Claimant interface {
	// Claim returns "" for the group if it asks for none.
	Claim() (group string, rank Rank)
}

// Mark files a resource under a key of an index, and adds to that key's total.
type Mark struct {
	Index, Key string
	Amount     int64
}

// Stored is a resource as the rules see it.
type Stored struct {
	Declaration
	// Retiring is set from the delete until nothing refers to the resource and
	// no cluster holds anything for it.
	Retiring bool
	// Adopted is set if it has taken over an object that existed before.
	Adopted bool
}

// AdmitsEveryTeam reports whether lakeform keeps every team's users in the ACL of the resource's queue.
func (s *Stored) AdmitsEveryTeam(w World) bool {
	g, ok := s.Spec.(*ResourceGroup)
	if !ok || !g.Shared || s.Adopted || g.IsKPI(w) {
		return false
	}
	for range w.Marked(GroupsByParent, s.ID) {
		return false
	}
	return true
}

// World is a read-only view of all resources.
type World interface {
	// Find returns nil if there is no such resource.
	Find(ref Ref) *Stored
	// Marked yields the resources under a key that are not retiring.
	Marked(index, key string) iter.Seq[*Stored]
	// MarkedRetiring yields the others.
	MarkedRetiring(index, key string) iter.Seq[*Stored]
	// MarkedUnder is Marked for every key that starts with the prefix.
	MarkedUnder(index, prefix string) iter.Seq2[string, *Stored]
	// Total sums the amounts under a key, without retiring resources.
	Total(index, key string) int64
	// Referrers yields the resources that link to ref, retiring ones too.
	Referrers(ref Ref) iter.Seq[*Stored]
}

// SpecOf finds a resource's spec, or returns nil.
func SpecOf[S Spec](w World, kind *Kind, id string) (spec S) {
	if found := w.Find(kind.Ref(id)); found != nil {
		spec, _ = found.Spec.(S)
	}
	return spec
}

// Review is one resource's part in a change.
type Review struct {
	Findings
	Site          Site
	Before, After World
	// Old is the resource before the change. It is nil for a create, and for a
	// retiring resource that is declared again.
	Old  Spec
	Memo *Memo
}

// Memo lets the resources of one change share work. A nil one keeps nothing.
type Memo struct{ results sync.Map }

// Once returns what compute gave for the first caller that had the key.
func Once[K comparable, V any](m *Memo, key K, compute func() V) V {
	if m == nil {
		return compute()
	}
	result, _ := m.results.LoadOrStore(key, sync.OnceValue(compute))
	return result.(func() V)()
}

// Site is what the server's config says about the data centres.
type Site []IDC

// IDC is one data centre. Its first nameservice is the default for placements.
type IDC struct {
	Name         string
	Nameservices []string
}

// Names lists the data centres.
func (s Site) Names() []string {
	names := make([]string, len(s))
	for i, idc := range s {
		names[i] = idc.Name
	}
	return names
}

// HomeOf names the data centre of a nameservice, or is "".
func (s Site) HomeOf(nameservice string) string {
	for _, idc := range s {
		if slices.Contains(idc.Nameservices, nameservice) {
			return idc.Name
		}
	}
	return ""
}

// IDC finds a data centre by name, or returns nil.
func (s Site) IDC(name string) *IDC {
	if i := slices.IndexFunc(s, func(idc IDC) bool { return idc.Name == name }); i >= 0 {
		return &s[i]
	}
	return nil
}
