// Package schemas defines each kind of resource once, as a Go struct. The
// API's validation, OpenAPI, the Terraform schema and the reference docs all
// derive from these structs.
//
// A new kind is one file and one line in Kinds. Its struct embeds Meta, or
// Owned if a team owns it, and its fields carry these tags:
//
//	attr:"name[,required][,replaces]"  the attribute; "replaces" marks a part of the id
//	doc:"…"                            what it does
//	enum:"a,b"                         the allowed strings
//	range:"min,max"                    the allowed numbers
//	default:"…"                        the value when the attribute is left out
//	ref:"kind"                         the string is the id of another resource
//
// A field whose type implements encoding.TextUnmarshaler is a string with a
// format. A kind adds rules by implementing the interfaces in review.go.
package schemas

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
)

// Kinds lists every kind, each after those it can refer to.
var Kinds = []*Kind{
	TeamKind,
	ResourceGroupKind,
	PlacementPolicyKind,
	DatasetKind,
	JobKind,
}

// Kind describes one kind of resource.
type Kind struct {
	Name string
	Doc  string
	Type *Type

	goType reflect.Type
}

func define[T any, P interface {
	*T
	Spec
}](name, doc string) *Kind {
	goType := reflect.TypeFor[T]()
	return &Kind{Name: name, Doc: doc, Type: typeOf(goType, ""), goType: goType}
}

// Lookup finds a kind by name, or returns nil.
func Lookup(name string) *Kind {
	for _, kind := range Kinds {
		if kind.Name == name {
			return kind
		}
	}
	return nil
}

// KindNames lists the names of all kinds.
func KindNames() []string {
	names := make([]string, len(Kinds))
	for i, kind := range Kinds {
		names[i] = kind.Name
	}
	return names
}

// Ref names the resource of this kind that has the id.
func (k *Kind) Ref(id string) Ref { return Ref{Kind: k.Name, ID: id} }

// Identity returns the attributes that an id stands for.
func (k *Kind) Identity(id string) Value {
	if dot := strings.LastIndexByte(id, '.'); dot >= 0 && k.Type.Attr("parent") != nil {
		return Obj(Field{"parent", Str(id[:dot])}, Field{"name", Str(id[dot+1:])})
	}
	return Obj(Field{"name", Str(id)})
}

// ID is the inverse of Identity. It is Unknown while a part of it is.
func (k *Kind) ID(attributes Value) Value {
	name, parent := attributes.Get("name"), attributes.Get("parent")
	switch {
	case name.Shape == Unknown || parent.Shape == Unknown:
		return Value{Shape: Unknown}
	case parent.Text != "" && k.Type.Attr("parent") != nil:
		return Str(parent.Text + "." + name.Text)
	}
	return Str(name.Text)
}

// Differences names, in order, the attributes that are not the same in two declarations.
func (k *Kind) Differences(a, b Value) (names []string) {
	for _, attr := range k.Type.Attrs {
		if !a.Get(attr.Name).Equal(b.Get(attr.Name)) {
			names = append(names, attr.Name)
		}
	}
	slices.Sort(names)
	return names
}

// Ref names a resource.
type Ref struct {
	Kind string `json:"kind"`
	ID   string `json:"id"`
}

func (r Ref) String() string { return r.Kind + " " + quote(r.ID) }

// Short is the ref as KIND/ID.
func (r Ref) Short() string { return r.Kind + "/" + r.ID }

// Compare orders refs by kind, then id.
func (r Ref) Compare(other Ref) int {
	if r.Kind != other.Kind {
		return cmp.Compare(r.Kind, other.Kind)
	}
	return cmp.Compare(r.ID, other.ID)
}

// Spec is a decoded resource: a pointer to a kind's struct. It is never
// changed after decoding.
type Spec interface {
	Common() *Meta
	// Owner is the team that answers for the resource.
	Owner() string
}

// Meta holds the attributes that every kind has.
type Meta struct {
	Name        Name                `attr:"name,required,replaces" doc:"The name, unique within the kind."`
	Description string              `attr:"description" doc:"Free text for people."`
	Labels      map[LabelKey]string `attr:"labels" doc:"Free key-value pairs, shown with the resource and given to policies."`
	OnDrift     string              `attr:"on_drift" enum:"report,revert" default:"report" doc:"What happens to a hand edit of a declared field: report it until the next apply undoes it, or revert it at once."`
}

// Common returns m, so that any Spec gives access to it.
func (m *Meta) Common() *Meta { return m }

// Owned holds the attributes of every kind that belongs to a team.
type Owned struct {
	Meta
	Team string `attr:"team,required" ref:"team" doc:"The owning team. Only an admin can change it."`
}

// Owner implements Spec.
func (o *Owned) Owner() string { return o.Team }
