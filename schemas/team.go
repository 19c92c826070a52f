package schemas

import (
	"fmt"
	"slices"
)

// TeamKind is lakeform_team.
var TeamKind = define[Team]("team",
	"A team says who may change its resources, which Hadoop users its queues admit, and where its data may live. Only an admin writes teams.")

// Team owns other resources.
type Team struct {
	Meta
	Members     []Subject    `attr:"members" doc:"Who may change the team's resources, with a member token."`
	HadoopUsers []HadoopUser `attr:"hadoop_users" doc:"The users that the team's queues admit and that may write its datasets. The first owns the datasets' directories. Teams may share a user."`
	Paths       []Path       `attr:"paths" doc:"The directories at or below which the team may declare datasets. No two teams' paths overlap."`
	Limits      TeamLimits   `attr:"limits" doc:"What the team may claim of the shared clusters."`
}

// TeamLimits bounds what a team's members can give themselves.
type TeamLimits struct {
	Weight  float64 `attr:"weight" range:"0,1000000" default:"1" doc:"The most that the weights of the team's groups may add up to under each group that another team shares."`
	Storage Size    `attr:"storage" doc:"The most that the raw_space quotas of the team's datasets may add up to. Without it there is no limit."`
}

// Indexes of teams.
const (
	TeamsByMember = "team.member"
	TeamsByPath   = "team.path"
)

// Owner implements Spec: a team answers for itself.
func (t *Team) Owner() string { return string(t.Name) }

// Users lists the team's Hadoop users, sorted and without repeats.
func (t *Team) Users() []string {
	users := make([]string, len(t.HadoopUsers))
	for i, user := range t.HadoopUsers {
		users[i] = string(user)
	}
	slices.Sort(users)
	return slices.Compact(users)
}

// Holds reports whether p lies in one of the team's paths.
func (t *Team) Holds(p Path) bool {
	return slices.ContainsFunc(t.Paths, func(own Path) bool { return own.Holds(p) })
}

// TeamHolding names the team in one of whose paths p lies, or is "".
func TeamHolding(w World, p Path) string {
	for above := range p.Upward() {
		for team := range w.Marked(TeamsByPath, string(above)) {
			return team.ID
		}
	}
	return ""
}

// Marks implements Marker.
func (t *Team) Marks() []Mark {
	var marks []Mark
	for _, member := range t.Members {
		marks = append(marks, Mark{Index: TeamsByMember, Key: string(member)})
	}
	for _, p := range t.Paths {
		marks = append(marks, Mark{Index: TeamsByPath, Key: string(p)})
	}
	return marks
}

// Review implements Reviewer.
func (t *Team) Review(r *Review) {
	for i, p := range t.Paths {
		for theirs, other := range overlapping(r.After, TeamsByPath, p) {
			if other.Ref != r.Ref {
				r.Conflict(fmt.Sprintf("paths[%d]", i), Str(string(p)), fmt.Sprintf("overlaps %s of %s", theirs, other.Ref),
					"Give each team directories of its own")
				break
			}
		}
	}
	// The next two only warn. Handing a directory to another team takes three
	// changes, and Terraform makes them one at a time.
	for dataset := range r.After.Marked(datasetsByTeam, t.Owner()) {
		if p := dataset.Spec.(*Dataset).Path; !t.Holds(p) {
			r.Warn("paths", r.Attributes.Get("paths"), fmt.Sprintf("no longer holds %s of %s", p, dataset.Ref),
				"Move that dataset to the team that has its path, or delete it")
			break
		}
	}
	if used := r.After.Total(datasetsByTeam, t.Owner()); t.Limits.Storage > 0 && used > t.Limits.Storage.MiBs() {
		r.Warn("limits.storage", r.Attributes.Get("limits").Get("storage"), "is less than the team's quotas add up to now",
			"They stay as they are, and none can grow until they fit")
	}
}
