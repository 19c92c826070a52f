package wire

import (
	"slices"

	"lakeform.local/lakeform/schemas"
)

// Block is a resource to write as HCL.
type Block struct {
	Kind       string        `json:"kind"`
	ID         string        `json:"id"`
	Attributes schemas.Value `json:"attributes"`
	Import     string        `json:"import,omitempty" jsonschema_description:"The id of its import block, if it needs one."`
	Notes      []string      `json:"notes,omitempty" jsonschema_description:"What the attributes cannot say."`
}

// Ref names the resource.
func (b Block) Ref() schemas.Ref { return schemas.Ref{Kind: b.Kind, ID: b.ID} }

// Team is the resource's owner.
func (b Block) Team() string {
	if b.Kind == schemas.TeamKind.Name {
		return b.ID
	}
	return b.Attributes.Get("team").Text
}

// SortBlocks puts each block after those of the kinds that it can refer to,
// and keeps the order within a kind.
func SortBlocks(blocks []Block) {
	order := schemas.KindNames()
	slices.SortStableFunc(blocks, func(x, y Block) int { return slices.Index(order, x.Kind) - slices.Index(order, y.Kind) })
}

// Left is something in a cluster that cannot be declared, and stays as it is.
type Left struct {
	Object string `json:"object"`
	Reason string `json:"reason"`
}

// Export is resources, each after those of the kinds that it can refer to.
type Export struct {
	Blocks []Block `json:"blocks"`
	Left   []Left  `json:"left,omitempty"`
}

// Search says where to look for what nobody has declared.
type Search struct {
	Team  string   `json:"team,omitempty" jsonschema_description:"Owns what no other team seems to. Without it, unassigned."`
	Paths []string `json:"paths,omitempty" jsonschema_description:"Where to look for mounts and quotas. Without it, everywhere."`
	Depth *int     `json:"depth,omitzero" jsonschema_description:"How many levels below those to look for quotas, up to 10. Without it, 3."`
}
