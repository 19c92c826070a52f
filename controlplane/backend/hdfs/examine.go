package hdfs

import (
	"cmp"
	"context"
	"fmt"
	"maps"

	"lakeform.local/lakeform/controlplane/backend"
	"lakeform.local/lakeform/controlplane/state"
	"lakeform.local/lakeform/internal/hadoop/dfs"
	"lakeform.local/lakeform/internal/hadoop/rpc"
	"lakeform.local/lakeform/schemas"
)

// directory is one path, and what the pass does with it.
type directory struct {
	*backend.Step
	path schemas.Path
	// faults are why it cannot be as declared.
	faults schemas.Findings

	// here is where the path resolves now, and target where it should.
	here, target dfs.Location
	// status is nil if there is no directory here.
	status *dfs.Status
}

// switches reports whether the pass makes the path resolve elsewhere.
func (d *directory) switches() bool {
	return d.Writes() && d.here != d.target && d.Set[fieldLocation] != ""
}

// unfinished reports whether an earlier switch has left a source behind.
func (d *directory) unfinished() bool {
	source, ok := parseLocation(d.Memo[memoSource])
	return ok && source != d.here
}

// fail records the error of a write, if there is one.
func (d *directory) fail(err error) {
	if err != nil {
		d.Fail(statusOf(err))
	}
}

// examine observes one path and compares it with what is declared.
func (x *session) examine(ctx context.Context, p schemas.Path) (*directory, error) {
	d := &directory{path: p}
	var owner *state.Resource
	if stored := state.First(x.s.Marked(schemas.DatasetsByPath, string(p))); stored != nil {
		owner, d.faults = x.s.Get(stored.Ref), schemas.Findings{Ref: stored.Ref, Attributes: stored.Attributes}
	}
	item := backend.NewItem(x.s, x.Name(), string(p), owner)
	if item.Have, item.Memo = (state.Fields{}), (state.Fields{}); item.Record != nil {
		maps.Copy(item.Memo, item.Record.Memo)
	}
	var err error
	if owner != nil {
		err = x.examineDeclared(ctx, d, &item)
	} else {
		err = x.examineReleased(ctx, d, &item)
	}
	// What was not read in full must not be compared: it would look missing.
	if item.IDC = x.config.Site.HomeOf(d.target.Nameservice); err != nil {
		item.Unknown = err.Error()
	} else if len(d.faults.Verdicts) > 0 {
		item.Hold, item.Have = backend.Failed(d.faults.Verdicts[0].Detail()), nil
	}
	d.Step = backend.Diff(item)
	if err == nil && len(d.faults.Verdicts) == 0 && d.switches() {
		err = x.checkSwitch(ctx, d)
	}
	if rpc.Refused(err) {
		d.faults.Invalid("path", schemas.Str(string(p)), "cannot be read: "+err.Error(), "")
		err = nil
	}
	if len(d.faults.Verdicts) > 0 {
		d.Hold = backend.Failed(d.faults.Verdicts[0].Detail())
	}
	return d, err
}

func (x *session) examineDeclared(ctx context.Context, d *directory, item *backend.Item) (err error) {
	dataset := item.Owner.Spec.(*schemas.Dataset)
	team := schemas.SpecOf[*schemas.Team](x.s, schemas.TeamKind, dataset.Team)
	if team == nil { // only in a draft that is refused for it
		d.faults.Invalid("team", schemas.Str(dataset.Team), "does not exist", "")
	}
	mount := x.place(d, item, dataset)
	if len(d.faults.Verdicts) > 0 {
		return nil
	}
	if d.here.Nameservice != "" {
		if d.status, err = x.stat(ctx, d.here); err != nil {
			return err
		}
	}
	item.Exists = d.status != nil || mount.Source == item.Key && !item.Remembered()
	if d.status != nil && !d.status.Dir {
		d.faults.Invalid("path", schemas.Str(item.Key), "is a file", "Name a directory")
		return nil
	}
	if item.Tenure() == backend.Foreign {
		scaffolding, err := x.isScaffolding(ctx, d)
		if err != nil {
			return err
		}
		if item.Exists = !scaffolding; item.Exists {
			backend.Conflict(&d.faults, "path", "the directory "+d.here.String(), item.Owner.ID+":"+item.Key)
			return nil
		}
	}
	item.Want = declared(dataset, team, item.Tenure() == backend.Adopted)
	item.Want[fieldLocation], item.Have[fieldLocation], item.Guard = d.target.String(), d.here.String(), fieldLocation
	if d.here == d.target {
		item.Memo[memoHome] = d.here.String()
	}
	if item.Memo[memoSource] == d.here.String() {
		delete(item.Memo, memoSource) // that switch never took place
	}
	if d.status == nil {
		// An imported mount whose target is missing needs its directory too.
		item.Exists = false
		return nil
	}
	return x.read(ctx, d, item.Have, item.Want, item.Written())
}

// place works out where a dataset is and where it should be.
func (x *session) place(d *directory, item *backend.Item, dataset *schemas.Dataset) (mount dfs.Mount) {
	nameservice := ""
	if policy := schemas.SpecOf[*schemas.PlacementPolicy](x.s, schemas.PlacementPolicyKind, dataset.Placement); policy != nil {
		if nameservice = policy.Resolve(x.config.Site); nameservice == "" {
			d.faults.Invalid("placement", schemas.Str(dataset.Placement), "names a place that the server's config does not list", "Change the policy")
		}
	}
	if !item.Remembered() {
		clear(item.Memo)
	}
	home, settled := parseLocation(item.Memo[memoHome])
	d.here, mount = x.routing.locate(d.path)
	if len(x.routers) == 0 {
		d.here.Nameservice = cmp.Or(home.Nameservice, nameservice, d.here.Nameservice)
	}
	if settled && item.Record.Retained && home != d.here {
		item.Record, settled = nil, false // what is there now is not what was retained
		clear(item.Memo)
	}
	switch {
	case settled && (nameservice == "" || nameservice == home.Nameservice):
		d.target = home
	case nameservice == "" || nameservice == d.here.Nameservice:
		d.target = d.here
	default:
		d.target = dfs.Location{Nameservice: nameservice, Path: item.Key}
	}
	switch {
	case len(mount.Targets) > 1:
		d.faults.Invalid("path", schemas.Str(item.Key), fmt.Sprintf("lies in the mount %s, which spreads it over several nameservices", mount.Source),
			"Choose a path that resolves to one")
	case d.target.Nameservice == "":
		d.faults.Invalid("placement", schemas.Value{}, "is needed, since no mount or default nameservice covers the path", "Set it")
	}
	return mount
}

// examineReleased lifts the quota of a path that is no longer declared, and keeps all else.
func (x *session) examineReleased(ctx context.Context, d *directory, item *backend.Item) (err error) {
	item.End = backend.Forget
	if !item.Record.Owned {
		return nil
	}
	d.here, _ = x.routing.locate(d.path)
	home, settled := parseLocation(item.Memo[memoHome])
	// After a hand edit of the mount, the quota to lift is still at home.
	if settled && (len(x.routers) == 0 || item.Memo[memoSource] == "") {
		d.here = home
	}
	d.target, item.Memo[memoHome] = d.here, d.here.String()
	if item.Memo[memoSource] == d.here.String() {
		delete(item.Memo, memoSource)
	}
	if d.status, err = x.stat(ctx, d.here); err != nil || d.status == nil {
		return err
	}
	item.End, item.Exists, item.Want = backend.Retain, true, maps.Clone(item.Record.Written)
	delete(item.Want, fieldFiles)
	delete(item.Want, fieldSpace)
	return x.read(ctx, d, item.Have, item.Written())
}

// checkSwitch refuses a switch that would hide data, or show someone else's.
func (x *session) checkSwitch(ctx context.Context, d *directory) error {
	placement := d.faults.Attributes.Get("placement")
	if d.status != nil {
		if holds, err := x.holdsData(ctx, d.here, d.path); err != nil {
			return err
		} else if holds {
			d.faults.Invalid("placement", placement, fmt.Sprintf("would put %s at %s, but it holds data at %s, and lakeform cannot move data", d.path, d.target, d.here),
				"Place it in nameservice "+d.here.Nameservice+", or declare a new path and copy the data there")
			return nil
		}
	}
	if d.target.String() == d.Memo[memoHome] {
		return nil
	}
	holds, err := x.holdsData(ctx, d.target, d.path)
	if holds {
		d.faults.Invalid("placement", placement, fmt.Sprintf("would put %s at %s, where there is other data already", d.path, d.target),
			"Move that data away, or mount it by hand and import it")
	}
	return err
}
