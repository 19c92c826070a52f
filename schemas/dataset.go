package schemas

import (
	"fmt"
	"strings"
)

// DatasetKind is lakeform_dataset.
var DatasetKind = define[Dataset]("dataset",
	"A dataset is an HDFS directory with an owner, a quota and a place. Destroying it lifts the quota and keeps the directory, its data and its mount.")

// Dataset is a directory that a team looks after.
type Dataset struct {
	Owned
	Path      Path   `attr:"path,required" doc:"The directory, as clients of the Router see it. It must lie in one of the team's paths. Changing it moves no data."`
	Placement string `attr:"placement" ref:"placement_policy" doc:"Where the data lives. Without it, wherever the path already resolves."`
	Quota     Quota  `attr:"quota" doc:"Limits that the NameNode enforces on the directory."`
	KPI       *KPI   `attr:"kpi" doc:"Promotes each job that writes the dataset, and all that those depend on. That needs an approval."`
}

// KPI says where the writers of a dataset run.
type KPI struct {
	ResourceGroup string `attr:"resource_group,required" ref:"resource_group" doc:"A leaf in the KPI tier that the team owns or that is shared."`
	Priority      Rank   `attr:"priority" enum:"p0,p1" default:"p1" doc:"The rank of the promoted jobs."`
}

// Quota is a directory's limits. Zero means none.
type Quota struct {
	RawSpace Size  `attr:"raw_space" doc:"The most bytes on disk, counting every replica."`
	Files    int64 `attr:"files" range:"1,1000000000000" doc:"The most files and directories, counting the dataset's own."`
}

// Indexes of datasets.
const (
	DatasetsByPath = "dataset.path"
	datasetsByTeam = "dataset.team" // totals the raw_space quotas, in MiB
)

// OutsideName implements Adopter.
func (d *Dataset) OutsideName() string { return string(d.Path) }

// Marks implements Marker.
func (d *Dataset) Marks() []Mark {
	marks := []Mark{
		{Index: DatasetsByPath, Key: string(d.Path)},
		{Index: datasetsByTeam, Key: d.Team, Amount: d.Quota.RawSpace.MiBs()},
	}
	if d.KPI != nil {
		marks = append(marks, Mark{Index: ClaimsByGroup, Key: d.KPI.ResourceGroup})
	}
	return marks
}

// Claim implements Claimant.
func (d *Dataset) Claim() (group string, rank Rank) {
	if d.KPI == nil {
		return "", Ordinary
	}
	return d.KPI.ResourceGroup, d.KPI.Priority
}

// Review implements Reviewer.
func (d *Dataset) Review(r *Review) {
	d.reviewPath(r)
	old, _ := r.Old.(*Dataset)
	if d.KPI != nil && (old == nil || old.KPI == nil || *old.KPI != *d.KPI) {
		const attribute = "kpi.resource_group"
		if requireLeaf(r, attribute, d.KPI.ResourceGroup); TierOf(r.After, d.KPI.ResourceGroup) == TierStandard {
			r.Conflict(attribute, Str(d.KPI.ResourceGroup), "is not in the KPI tier", "Choose a group that is, or remove kpi")
		}
	}
	if old == nil || old.Team == d.Team {
		return
	}
	// This only warns: Terraform hands over a dataset before the jobs that refer to it.
	for writer := range r.After.Marked(JobsByWrites, r.Ref.ID) {
		if writer.Spec.Owner() != d.Team {
			r.Warn("team", Str(d.Team), fmt.Sprintf("is not the team of %s, which writes it", writer.Ref), "Hand that job over too")
			break
		}
	}
}

func (d *Dataset) reviewPath(r *Review) {
	team := SpecOf[*Team](r.After, TeamKind, d.Team)
	if d.Path == "" {
		return
	}
	if team != nil && team.Limits.Storage > 0 && r.Attributes.Get("quota").Get("raw_space").Shape == Null {
		r.Warn("quota.raw_space", Value{}, "is not set, so the team's limits.storage does not bound this dataset", "Set it")
	}
	old, _ := r.Old.(*Dataset)
	moved := old == nil || old.Path != d.Path
	typed := r.Attributes.Get("path")
	if team != nil && (moved || old.Team != d.Team) && !team.Holds(d.Path) {
		fix := "Ask an admin to add it to the team's paths"
		if len(team.Paths) > 0 {
			fix = fmt.Sprintf("Use a path in %s, or ask an admin to add this one", clip(joinPaths(team.Paths)))
		}
		r.Conflict("path", typed, "is outside the paths of team "+quote(d.Team), fix)
	}
	if !moved {
		return
	}
	for theirs, other := range overlapping(r.After, DatasetsByPath, d.Path) {
		if other.Ref != r.Ref && (theirs == d.Path || other.Spec.Owner() != d.Team) {
			r.Conflict("path", typed, fmt.Sprintf("overlaps %s of %s, which belongs to team %q", theirs, other.Ref, other.Spec.Owner()),
				"Choose another path, or delete that dataset first")
			break
		}
	}
	if old != nil {
		r.Warn("path", typed, fmt.Sprintf("is another directory, and what is in %s stays there", old.Path), "")
	}
}

func joinPaths(paths []Path) string {
	texts := make([]string, len(paths))
	for i, p := range paths {
		texts[i] = string(p)
	}
	return strings.Join(texts, ", ")
}

// Facts implements Informer.
func (d *Dataset) Facts(r *Review) []Field {
	team := SpecOf[*Team](r.After, TeamKind, d.Team)
	if team == nil || team.Limits.Storage == 0 {
		return nil
	}
	return []Field{{"team_storage_mib", Obj(
		Field{"before", Num(float64(r.Before.Total(datasetsByTeam, d.Team)))},
		Field{"after", Num(float64(r.After.Total(datasetsByTeam, d.Team)))},
		Field{"limit", Num(float64(team.Limits.Storage.MiBs()))},
	)}}
}
