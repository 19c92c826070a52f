package backend

import (
	"lakeform.local/lakeform/controlplane/state"
	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/schemas"
)

// Item is one object of a cluster: what it should be, and what it is.
type Item struct {
	Key string
	// Owner is nil if no resource declares the object any more.
	Owner *state.Resource
	// Record is nil if lakeform remembers nothing of the object.
	Record *state.Object
	Exists bool

	// Want has the declared fields, and Have the observed. Neither has empty values.
	Want, Have state.Fields
	// Guard names a field that says where the object is. While that has
	// drifted, nothing is written until the owner is applied again.
	Guard string
	// Memo is stored with the record.
	Memo state.Fields

	End Ending
	// Hold, if set, is why nothing may be written now.
	Hold wire.Status
	// Note, if set, is why the object is not live even once it is written.
	Note wire.Status
}

// Ending is what happens to an object whose declaration is gone.
type Ending int

// The endings.
const (
	Stays  Ending = iota // it is still declared
	Forget               // there is nothing to undo
	Remove               // it is taken out of the cluster
	Retain               // it is cut down to Want and left for a successor
)

// Tenure is by what right lakeform may write an object.
type Tenure int

// The tenures.
const (
	Own     Tenure = iota // lakeform made it, or will
	Adopted               // it was imported: no defaults or ACLs are written
	Foreign               // it is someone else's, and a conflict until it is imported
)

// Held reports whether nothing may be written now.
func (i *Item) Held() bool { return i.Hold != wire.Status{} }

// Remembered reports whether the record says that the object is this owner's.
// Within a team, an object passes from one declaration to the next.
func (i *Item) Remembered() bool {
	r := i.Record
	return r != nil && r.Owned && (r.Team == i.Owner.Spec.Owner() || !r.Retained && r.Owner == i.Owner.Ref)
}

// Tenure needs an Owner.
func (i *Item) Tenure() Tenure {
	switch {
	case i.Remembered() && i.Record.Adopted:
		return Adopted
	case i.Remembered() || !i.Exists:
		return Own
	case i.Owner.Adopts == i.Key:
		return Adopted
	}
	return Foreign
}

// Fresh reports whether the owner has been applied since lakeform last wrote
// the object. Such an apply undoes hand edits.
func (i *Item) Fresh() bool {
	return !i.Remembered() || i.Record.Retained || i.Record.Applied < i.Owner.Revision
}

func (i *Item) reverts() bool { return i.Fresh() || i.Owner.Spec.Common().OnDrift == "revert" }

// Lost reports whether someone removed the object, and it is to stay so for now.
func (i *Item) Lost() bool { return !i.Exists && !i.reverts() }

// Written is what lakeform last wrote. A field whose write may or may not have
// arrived has the value Unsure.
func (i *Item) Written() state.Fields {
	if i.Record == nil || i.Owner != nil && !i.Remembered() {
		return nil
	}
	return i.Record.Written
}

// Unsure equals no declared value.
const Unsure = "?"

// Conflict is the fault of a Foreign object.
func Conflict(f *schemas.Findings, attribute, what, importID string) {
	f.Invalid(attribute, f.Attributes.Get(attribute), "is "+what+", which exists and which lakeform did not make for this team",
		"Choose another, or take it over with an import block whose id is "+schemas.Str(importID).String())
}
