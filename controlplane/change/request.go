package change

import (
	"fmt"
	"iter"

	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/schemas"
)

// Actor is who asks for a change.
type Actor struct {
	Subject string
	Role    wire.Role
}

// Request is a change whose operations have been read and checked on their own.
type Request struct {
	Actor Actor
	// Facts is what the clusters say about the operations, for the policies.
	Facts map[schemas.Ref][]schemas.Field
	// OnlyChanges leaves what is stored just so unjudged, as Terraform would never send it.
	OnlyChanges bool

	steps  []step
	faults []schemas.Verdict // of operations that cannot be tried at all
}

// Operations yields those that could be read.
func (r *Request) Operations() iter.Seq[wire.Operation] {
	return func(yield func(wire.Operation) bool) {
		for _, s := range r.steps {
			if !yield(s.Operation) {
				return
			}
		}
	}
}

// step is one readable operation.
type step struct {
	wire.Operation
	declared schemas.Declaration // of a put
	faults   []schemas.Verdict
}

// Read checks each operation against its kind. It needs no state, so it runs
// outside the commit.
func Read(actor Actor, operations []wire.Operation) *Request {
	request := &Request{Actor: actor, steps: make([]step, 0, len(operations))}
	seen := make(map[schemas.Ref]bool, len(operations))
	for _, op := range operations {
		f := schemas.Findings{Ref: op.Ref()}
		kind := schemas.Lookup(op.Kind)
		switch {
		case kind == nil:
			f.UnknownKind(op.Kind)
		case op.Op != wire.Put && op.Op != wire.Delete:
			f.Invalid("op", schemas.Str(string(op.Op)), "is not an operation", "Write put or delete")
		case seen[op.Ref()]:
			f.Invalid("", schemas.Value{}, "appears twice in the change", "Keep one operation")
		case op.Op == wire.Put && op.Attributes.Shape != schemas.Object:
			f.Invalid("attributes", op.Attributes, "is not an object", "Send the attributes as one JSON object")
		default:
			request.steps = append(request.steps, step{Operation: op})
		}
		seen[op.Ref()] = true
		request.faults = append(request.faults, f.Verdicts...)
	}
	each(request.steps, func(_ int, s *step) {
		if s.Op == wire.Put {
			*s = readPut(schemas.Lookup(s.Kind), s.Operation)
		}
	})
	return request
}

// readPut fills in the attributes that the id stands for, and decodes.
func readPut(kind *schemas.Kind, op wire.Operation) step {
	f := schemas.Findings{Ref: op.Ref()}
	attributes, identity := wire.Declared(op.Attributes), kind.Identity(op.ID)
	for _, attr := range kind.Type.Attrs {
		if !attr.Replaces {
			continue
		}
		typed, meant := attributes.Get(attr.Name), identity.Get(attr.Name)
		if typed.Shape != schemas.Null && !typed.Equal(meant) {
			// The typed value's own fault says more than the mismatch does.
			_, f.Verdicts = kind.Validate(op.ID, attributes)
			f.Invalid(attr.Name, typed, fmt.Sprintf("does not match the id, which makes it %s", meant), "Change one of them")
		}
		attributes = attributes.With(attr.Name, meant)
	}
	declared, faults := kind.Validate(op.ID, attributes)
	if len(f.Verdicts) > 0 {
		faults = f.Verdicts
	}
	return step{Operation: op, declared: declared, faults: faults}
}
