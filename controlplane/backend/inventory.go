package backend

import (
	"fmt"
	"slices"

	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/schemas"
)

// Inventory gathers, one cluster after another, what nobody has declared.
type Inventory struct {
	// Roots and Depth bound a search of directories.
	Roots []schemas.Path
	Depth int

	// Found is by outside name.
	Found map[string]*Found
	Left  []wire.Left
}

// Found is an object that a resource could adopt.
type Found struct {
	Kind *schemas.Kind
	// Attributes lacks the team, and a dataset's its name and placement.
	Attributes  schemas.Value
	Nameservice string
	// Users, or else Group, is who has it now, as a hint at the team.
	Users []string
	Group string
	Notes []string
}

// Note adds a note once.
func (f *Found) Note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(f.Notes, note) {
		f.Notes = append(f.Notes, note)
	}
}

// Leave lists what cannot be declared.
func (i *Inventory) Leave(object, format string, args ...any) {
	i.Left = append(i.Left, wire.Left{Object: object, Reason: fmt.Sprintf(format, args...)})
}
