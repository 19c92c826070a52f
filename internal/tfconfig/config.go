// Package tfconfig reads the lakeform resources of a Terraform directory, or of
// a plan saved by `terraform show -json`, without running Terraform. What it
// cannot evaluate it reports as Unchecked or as a Gap; it never guesses.
package tfconfig

import (
	"slices"

	"lakeform.local/lakeform/schemas"
)

// Place is a line of a file. File is the path as the user would open it, with
// slashes. Line is 0 if it is not known.
type Place struct {
	File string
	Line int
}

// Resource is one instance of a lakeform resource block.
type Resource struct {
	Address string
	// Ref has no ID while the id is unknown.
	Ref schemas.Ref
	// Attributes is what the provider would send. It may hold schemas.Unknown.
	Attributes schemas.Value
	// Unchecked, unless empty, says why the resource cannot be judged.
	Unchecked string
	// Sensitive lists the top-level attributes that hold a sensitive value, or did before the change.
	Sensitive []string
	// Imported tells that the apply takes over something that exists.
	Imported bool
	Place    Place

	places  map[string]Place
	aliased bool
}

// At is the place of the top-level attribute with which a path such as
// quota.raw_space or writes[0] starts, or else that of the block.
func (r *Resource) At(attribute string) Place {
	if place, ok := r.places[schemas.RootOf(attribute)]; ok {
		return place
	}
	return r.Place
}

// Gap is something that may declare resources that cannot be listed. Kind is
// empty if they may be of any kind.
type Gap struct {
	Address, Kind string
	Place         Place
	Reason        string
}

// Diagnostic is a fault in the files, on one line. It holds no sensitive value.
type Diagnostic struct {
	Warning bool
	Address string
	Place   Place
	Message string
}

// Config is what a directory or a plan declares.
type Config struct {
	// Resources is in the order of files, lines and instances.
	Resources   []*Resource
	Gaps        []Gap
	Diagnostics []Diagnostic
	// Prior is what Terraform managed before, if HasPrior: from the plan, from
	// Options.Base, or from a local state file.
	HasPrior bool
	Prior    map[schemas.Ref]bool
	// Destroyed has the Address, Ref and Place of what the apply is sure to delete.
	Destroyed []*Resource
	// Earlier is what Options.Base declares. It is nil without a base that can be read.
	Earlier []*Resource
}

// Failed reports whether Terraform would refuse the files.
func (c *Config) Failed() bool {
	return slices.ContainsFunc(c.Diagnostics, func(d Diagnostic) bool { return !d.Warning })
}

// VarSource is one -var NAME=VALUE or one -var-file.
type VarSource struct{ Assignment, File string }

// Options is what Terraform would learn from outside the directory.
type Options struct {
	// Vars is in the order of the command line.
	Vars []VarSource
	// Environ supplies TF_VAR_* and TF_WORKSPACE.
	Environ []string
	// Base is a checkout of the same directory before the change.
	Base string
	// Lookup reads a stored resource's attributes, which are null if there is
	// none, for data sources and ignore_changes. It is nil when offline.
	Lookup func(schemas.Ref) (schemas.Value, error)
}
