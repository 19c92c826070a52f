package schemas

import "slices"

// PlacementPolicyKind is lakeform_placement_policy.
var PlacementPolicyKind = define[PlacementPolicy]("placement_policy",
	"A placement policy says in which data centre and nameservice its datasets live. It cannot change while one of them holds data.")

// PlacementPolicy says where data lives.
type PlacementPolicy struct {
	Owned
	IDC         string `attr:"idc,required" doc:"The data centre, as named in the server's config."`
	Nameservice string `attr:"nameservice" doc:"One of the data centre's nameservices. Without it, the first that the server's config lists."`
}

// Resolve returns the policy's nameservice, or "" if the site has no such one.
func (p *PlacementPolicy) Resolve(site Site) string {
	switch idc := site.IDC(p.IDC); {
	case idc == nil:
		return ""
	case p.Nameservice == "":
		return idc.Nameservices[0]
	case slices.Contains(idc.Nameservices, p.Nameservice):
		return p.Nameservice
	}
	return ""
}

// Review implements Reviewer.
func (p *PlacementPolicy) Review(r *Review) {
	switch idc := r.Site.IDC(p.IDC); {
	case idc == nil:
		r.Invalid("idc", Str(p.IDC), "is not a data centre of this server", Suggest(p.IDC, r.Site.Names()))
	case p.Resolve(r.Site) == "":
		r.Invalid("nameservice", Str(p.Nameservice), "is not a nameservice of "+p.IDC, Suggest(p.Nameservice, idc.Nameservices))
	}
}

// Facts implements Informer.
func (p *PlacementPolicy) Facts(r *Review) []Field {
	var teams []string
	for dataset := range r.After.Referrers(r.Ref) {
		if team := dataset.Spec.Owner(); !slices.Contains(teams, team) {
			teams = append(teams, team)
		}
	}
	return []Field{{"used_by_teams", Strs(teams)}}
}
