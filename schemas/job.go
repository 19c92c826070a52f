package schemas

import (
	"fmt"
	"slices"
)

// JobKind is lakeform_job.
var JobKind = define[Job]("job",
	"A job is recurring work, with the jobs and datasets that it needs. A job in the KPI tier promotes all that it depends on, and no job rises without an approval.")

// Job is a node of the lineage.
type Job struct {
	Owned
	ResourceGroup string   `attr:"resource_group,required" ref:"resource_group" doc:"Where it runs unless it is promoted: a leaf that the team owns or that is shared."`
	Priority      Rank     `attr:"priority" enum:"p0,p1,px" doc:"In the KPI tier p0 or p1, and without it p1. Elsewhere px."`
	Upstream      []string `attr:"upstream" ref:"job" doc:"The jobs, of any team, that must finish first. They cannot form a cycle."`
	Reads         []Read   `attr:"reads" doc:"The datasets, of any team, that it reads. It depends on each job that writes one of them."`
	Writes        []string `attr:"writes" ref:"dataset" doc:"The team's own datasets that it writes. It may read them too."`
}

// Read is a job's use of a dataset.
type Read struct {
	Dataset  string   `attr:"dataset,required" ref:"dataset" doc:"What it reads."`
	Lookback Duration `attr:"lookback" doc:"How far back it reads, for reviewers and policies."`
}

// Rank is how important a job is. The zero value ranks as Ordinary.
type Rank string

// The ranks, from the lowest.
const (
	Ordinary Rank = "px"
	P1       Rank = "p1"
	P0       Rank = "p0"
)

// Height orders ranks.
func (r Rank) Height() int { return slices.Index([]Rank{P1, P0}, r) + 1 }

// Indexes of jobs.
const (
	JobsByWrites = "job.writes"
	// AllJobs totals the jobs under the key "".
	AllJobs = "job.all"
)

// Marks implements Marker.
func (j *Job) Marks() []Mark {
	marks := []Mark{{Index: AllJobs, Amount: 1}, {Index: ClaimsByGroup, Key: j.ResourceGroup}}
	for _, dataset := range j.Writes {
		marks = append(marks, Mark{Index: JobsByWrites, Key: dataset})
	}
	return marks
}

// Needs lists the jobs and datasets on which the job depends directly.
func (j *Job) Needs() []Ref {
	needs := make([]Ref, 0, len(j.Upstream)+len(j.Reads))
	for _, id := range j.Upstream {
		needs = append(needs, JobKind.Ref(id))
	}
	for _, read := range j.Reads {
		needs = append(needs, DatasetKind.Ref(read.Dataset))
	}
	return needs
}

// Claim implements Claimant.
func (j *Job) Claim() (group string, rank Rank) {
	if j.Priority == P0 {
		return j.ResourceGroup, P0
	}
	return j.ResourceGroup, P1
}

// Validate implements Validator.
func (j *Job) Validate(f *Findings) {
	for i, id := range f.Attributes.Get("upstream").Items {
		if id.Shape == String && id.Text == string(j.Name) {
			f.Invalid(fmt.Sprintf("upstream[%d]", i), id, "is the job itself", "Remove it. A job that needs its own last output reads the dataset that it writes")
		}
	}
}

// Review implements Reviewer.
func (j *Job) Review(r *Review) {
	old, _ := r.Old.(*Job)
	if old != nil && old.ResourceGroup == j.ResourceGroup && old.Priority == j.Priority {
		return
	}
	requireLeaf(r, "resource_group", j.ResourceGroup)
	switch tier := TierOf(r.After, j.ResourceGroup); {
	case tier == TierKPI && j.Priority == Ordinary:
		r.Conflict("priority", Str(string(j.Priority)), "is not a priority of the KPI tier, which "+quote(j.ResourceGroup)+" is in", "Write p0 or p1, or choose a standard group")
	case tier == TierStandard && j.Priority.Height() > 0:
		r.Conflict("priority", Str(string(j.Priority)), "is a priority of the KPI tier, which "+quote(j.ResourceGroup)+" is not in", "Remove it, or choose a group in the KPI tier")
	}
}

// requireLeaf refuses a group to whose queue nothing can be submitted.
func requireLeaf(r *Review, attribute, group string) {
	if group == "" {
		return
	}
	for child := range r.After.Marked(GroupsByParent, group) {
		r.Conflict(attribute, Str(group), "has groups below it, and jobs run only in leaves", "Choose one such as "+quote(child.ID))
		return
	}
	// A deleted group keeps its queue for as long as it is in use.
	for child := range r.After.MarkedRetiring(GroupsByParent, group) {
		if inUse(r.After, child) {
			r.Conflict(attribute, Str(group), "still has "+quote(child.ID)+" below it, and jobs run only in leaves", "Move the jobs of that group too")
			return
		}
	}
}
