package api

import (
	"reflect"

	"lakeform.local/lakeform/internal/wire"
)

// route is one call. The router and the OpenAPI document both derive from it.
type route struct {
	method, path, summary string
	admin                 bool
	query                 []parameter
	// body and reply are nil where there is none.
	body, reply reflect.Type
	handle      func(*API, *call) error
}

type parameter struct{ name, doc string }

var (
	limitParameter   = parameter{"limit", "The most items to return, up to 5000. Without it, 500."}
	afterParameter   = parameter{"after", "The next of the page before."}
	teamParameter    = parameter{"team", "Only this team's resources."}
	kindParameter    = parameter{"kind", "Only this kind."}
	askingParameters = []parameter{
		{"reason", "For the approver, if the change needs one."},
		{"no_request", "With true, refuse a change that needs an approval without opening a request."},
		{"plan", "Names one run of Terraform, as in a change."},
	}

	approvalType = reflect.TypeFor[wire.Approval]()
	exportType   = reflect.TypeFor[wire.Export]()
	pausesType   = reflect.TypeFor[wire.Page[wire.Pause]]()
	decisionType = reflect.TypeFor[wire.Decision]()
	resourceType = reflect.TypeFor[wire.Resource]()
	pageType     = reflect.TypeFor[wire.Page[wire.Resource]]()
)

var routes = []route{
	{
		method: "GET", path: "/v1/{kind}", summary: "List resources, by id.", handle: (*API).list, reply: pageType,
		query: []parameter{teamParameter, limitParameter, afterParameter},
	},
	{
		method: "GET", path: "/v1/{kind}/{id}", summary: "Read a resource.", handle: (*API).get, reply: resourceType,
		query: []parameter{
			{"wait", "A duration up to 1m: answer as soon as the resource is live, failed, blocked or gone."},
			{"seen", "The revision at which the caller last saw the resource. It is then gone only if the log says so: otherwise the answer is 423, or 410 after a take-over."},
			{"unmanaged", "With true, read an undeclared object from the clusters. A dataset's id is then NAME:PATH."},
		},
	},
	{
		method: "PUT", path: "/v1/{kind}/{id}", summary: "Create or replace a resource. With If-None-Match: * it only creates.",
		handle: (*API).put, body: resourceType, reply: resourceType,
		query: append([]parameter{{"adopt", "With true, take over the queue or directory if it exists already."}}, askingParameters...),
	},
	{method: "DELETE", path: "/v1/{kind}/{id}", summary: "Delete a resource. It is retiring until nothing needs it.", handle: (*API).delete, query: askingParameters},
	{
		method: "POST", path: "/v1/changes", summary: "Check or make several changes, all or nothing.",
		handle: (*API).changes, body: reflect.TypeFor[wire.Change](), reply: reflect.TypeFor[wire.Result](),
	},
	{
		method: "POST", path: "/v1/check", summary: "Say what a whole change would do, even if it is refused. What is stored just so is not judged.",
		handle: (*API).check, body: reflect.TypeFor[wire.Proposal](), reply: reflect.TypeFor[wire.Assessment](),
	},
	{
		method: "GET", path: "/v1/approvals", summary: "List requests for approval, newest first.", handle: (*API).approvals, reply: reflect.TypeFor[wire.Page[wire.Approval]](),
		query: []parameter{{"state", "Only pending, approved, rejected or expired ones."}, {"team", "Only those that this team asks for, or that promote its jobs."}, limitParameter, afterParameter},
	},
	{method: "GET", path: "/v1/approvals/{id}", summary: "Read a request.", handle: (*API).approval, reply: approvalType},
	{method: "POST", path: "/v1/approvals/{id}/approve", summary: "Approve a request.", handle: answering(wire.Approved), body: decisionType, reply: approvalType},
	{method: "POST", path: "/v1/approvals/{id}/reject", summary: "Reject a request, or an approval that is not yet used.", handle: answering(wire.Rejected), body: decisionType, reply: approvalType},
	{
		method: "GET", path: "/v1/drift", summary: "Scan the clusters, and report hand edits.", handle: (*API).drift, reply: reflect.TypeFor[wire.DriftReport](),
		query: []parameter{teamParameter, kindParameter, {"idc", "Only this data centre."}},
	},
	{
		method: "GET", path: "/v1/export", summary: "Read declarations, to write as HCL.", handle: (*API).export, reply: exportType,
		query: []parameter{teamParameter, kindParameter, {"id", "Only this id."}, {"revision", "As they were after this revision."}, {"observed", "With true, scan and include the hand edits."}},
	},
	{method: "POST", path: "/v1/discover", summary: "Propose resources for what nobody has declared. It changes nothing.", admin: true, handle: (*API).search, body: reflect.TypeFor[wire.Search](), reply: exportType},
	{method: "GET", path: "/v1/pauses", summary: "List the pauses in force.", handle: (*API).pauses, reply: pausesType},
	{method: "POST", path: "/v1/pause", summary: "Stop writing for a resource, a team, or all.", handle: acting((*API).pause), body: reflect.TypeFor[wire.PauseRequest](), reply: reflect.TypeFor[wire.Pause]()},
	{method: "POST", path: "/v1/resume", summary: "End a pause, or all.", handle: acting((*API).resume), body: reflect.TypeFor[wire.Target](), reply: pausesType},
	{
		method: "POST", path: "/v1/release", summary: "Forget resources, and leave the clusters as they are.", admin: true,
		handle: acting((*API).release), body: reflect.TypeFor[wire.ReleaseRequest](), reply: reflect.TypeFor[wire.Released](),
	},
	{
		method: "POST", path: "/v1/take-over", summary: "Go on with this database, though it may be older than the clusters.", admin: true,
		handle: acting((*API).takeOver), body: reflect.TypeFor[struct{}](), reply: reflect.TypeFor[wire.TakeOver](),
	},
	{
		method: "GET", path: "/v1/status", summary: "List what is not live.", handle: (*API).status, reply: reflect.TypeFor[wire.Progress](),
		query: []parameter{teamParameter, {"wait", "A duration up to 1m: answer as soon as nothing is on its way."}},
	},
	{
		method: "GET", path: "/v1/log", summary: "Read who changed what, newest first.", handle: (*API).log, reply: reflect.TypeFor[wire.Page[wire.LogEntry]](),
		query: []parameter{kindParameter, {"id", "Only this id."}, {"subject", "Only this subject's changes."}, limitParameter, afterParameter},
	},
	{method: "GET", path: "/v1/tokens", summary: "List tokens.", admin: true, handle: (*API).tokens, reply: reflect.TypeFor[wire.Page[wire.Token]]()},
	{
		method: "POST", path: "/v1/tokens", summary: "Create a token.", admin: true,
		handle: (*API).createToken, body: reflect.TypeFor[wire.TokenRequest](), reply: reflect.TypeFor[wire.Token](),
	},
	{method: "DELETE", path: "/v1/tokens/{id}", summary: "Revoke a token, on every replica at once.", admin: true, handle: (*API).revokeToken},
	{method: "GET", path: "/v1/doctor", summary: "Test each configured system.", admin: true, handle: (*API).doctor, reply: reflect.TypeFor[wire.Page[wire.Check]]()},
	{method: "POST", path: "/v1/doctor/fix", summary: "Test each system, and make the repairs.", admin: true, handle: (*API).doctor, reply: reflect.TypeFor[wire.Page[wire.Check]]()},
}
