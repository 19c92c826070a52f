package backend

import (
	"slices"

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
	// Pause is nil unless the object must not be written.
	Pause  *wire.Pause
	IDC    string
	Exists bool
	// Unknown, if set, is why the object could not be read. It needs a Hold.
	Unknown string

	// Want has the declared fields, and Have the observed. Neither has
	// empty values. Have is nil if a held object was not read in full.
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

// NewItem begins the item of an object. Its owner may be nil.
func NewItem(s *state.Snapshot, backend, key string, owner *state.Resource) Item {
	item := Item{Key: key, Owner: owner, Record: s.Object(backend, key)}
	if owner != nil {
		item.Pause = s.Paused(owner.Ref, owner.Spec.Owner())
	} else if item.Record != nil {
		item.Pause = s.Paused(item.Record.Owner, item.Record.Team)
	}
	return item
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
// Within a team, an object passes from one declaration to the next, unless
// that imports it as it is.
func (i *Item) Remembered() bool {
	r := i.Record
	if r == nil || !r.Owned || r.Retained && i.Owner.Adopts == i.Key {
		return false
	}
	return r.Team == i.Owner.Spec.Owner() || !r.Retained && r.Owner == i.Owner.Ref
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

// Fresh reports whether the owner has been applied since lakeform last wrote the object.
func (i *Item) Fresh() bool {
	return !i.Remembered() || i.Record.Retained || i.Record.Applied < i.Owner.Revision
}

// made reports whether the object has been seen to match this owner.
func (i *Item) made() bool { return i.Remembered() && !i.Record.Retained && i.Record.Applied > 0 }

// Edited reports whether someone has changed a field since lakeform wrote it.
func (i *Item) Edited(field, have string) bool {
	written, ok := i.Written()[field]
	return ok && written != Unsure && written != have && !i.Record.Retained
}

// Undoes reports whether a hand edit of a field is to be written over. Only
// its own resource does that: when it is applied, or if it says to revert.
func (i *Item) Undoes(field string) bool {
	return i.applyUndoes(field) || i.Pause == nil && field != i.Guard && i.Owner.Spec.Common().OnDrift == "revert"
}

// applyUndoes keeps an apply that has to wait from undoing what is edited meanwhile.
func (i *Item) applyUndoes(field string) bool {
	switch {
	case !i.Fresh() || i.Owner.WhilePaused || i.Owner.Retiring:
		return false
	case !i.made():
		return true
	case i.Record.Compared == i.Owner.Revision:
		return slices.Contains(i.Record.Undoing, field)
	}
	return i.Pause == nil || slices.ContainsFunc(i.Record.Drift, func(d wire.Drift) bool { return d.Field == field })
}

// Lost reports whether someone removed the object, and it is to stay so for now.
func (i *Item) Lost() bool { return !i.Exists && i.made() && !i.Undoes(wire.FieldExists) }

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
