package policies

import (
	"encoding/json"
	"reflect"

	"github.com/invopop/jsonschema"
	"github.com/open-policy-agent/opa/v1/ast"

	"lakeform.local/lakeform/internal/describe"
	"lakeform.local/lakeform/schemas"
)

// document is the shape of Input in Rego. A test holds real inputs against it.
type document struct {
	Actor struct {
		Subject string   `json:"subject"`
		Role    string   `json:"role" jsonschema:"enum=member,enum=viewer,enum=approver,enum=runner,enum=admin"`
		Teams   []string `json:"teams" jsonschema_description:"The teams that list the subject as a member."`
	} `json:"actor"`
	Action       string               `json:"action" jsonschema:"enum=create,enum=update,enum=delete"`
	Kind         string               `json:"kind"`
	ID           string               `json:"id"`
	Team         string               `json:"team" jsonschema_description:"The owner after the operation."`
	PreviousTeam string               `json:"previous_team,omitempty" jsonschema_description:"The owner before it, also of a deleted resource that is still retiring."`
	Before       attributes           `json:"before,omitempty" jsonschema_description:"The attributes as typed. Absent for a create."`
	After        attributes           `json:"after,omitempty" jsonschema_description:"The attributes as typed. Absent for a delete."`
	Adopts       bool                 `json:"adopts" jsonschema_description:"It takes over an existing queue or directory."`
	Refs         map[string]reference `json:"refs" jsonschema_description:"What it refers to, by attribute, such as resource_group or reads[0].dataset."`
	Facts        facts                `json:"facts"`
}

// attributes stands for those of any kind.
type attributes struct{}

type reference struct {
	ID         string         `json:"id"`
	Team       string         `json:"team"`
	Attributes map[string]any `json:"attributes"`
}

type facts struct {
	KPI             bool                    `json:"kpi,omitempty" jsonschema_description:"Of a group: it is in the KPI tier, before or after."`
	PercentChanged  bool                    `json:"percent_changed,omitempty" jsonschema_description:"Of a group: it sets a percentage that was not there."`
	SplitsUsedQueue bool                    `json:"splits_used_queue,omitempty" jsonschema_description:"Of a group: it is the first child of a shared queue that has had applications."`
	PausedSibling   string                  `json:"paused_sibling,omitempty" jsonschema_description:"Of a group that gains weight: a sibling of its team that was changed or deleted while it is paused."`
	TeamWeight      limited                 `json:"team_weight,omitempty" jsonschema_description:"Of a group: its team's weights under its parent."`
	TeamStorageMiB  limited                 `json:"team_storage_mib,omitempty" jsonschema_description:"Of a dataset whose team has a storage limit: the team's quotas."`
	UsedByTeams     []string                `json:"used_by_teams,omitempty" jsonschema_description:"Of a placement policy: the teams of its datasets."`
	Rank            changed[schemas.Rank]   `json:"rank,omitempty" jsonschema_description:"Of a job: px, p1 or p0, promotion included."`
	Promotions      []promotion             `json:"promotions,omitempty" jsonschema_description:"The jobs that the operation raises, approved or not."`
	KPIJobs         map[string]changed[int] `json:"kpi_jobs,omitempty" jsonschema_description:"For each team in promotions, its jobs in the KPI tier, over the whole change."`
}

type changed[T any] struct {
	Before T `json:"before"`
	After  T `json:"after"`
}

type limited struct {
	changed[float64]
	Limit float64 `json:"limit"`
}

type promotion struct {
	Job  string `json:"job"`
	Team string `json:"team"`
	changed[schemas.Rank]
}

// InputSchema is the JSON Schema of a policy's input.
func InputSchema() ([]byte, error) {
	reflector := jsonschema.Reflector{Anonymous: true, DoNotReference: true, Mapper: func(t reflect.Type) *jsonschema.Schema {
		if t != reflect.TypeFor[attributes]() {
			return nil
		}
		all := &jsonschema.Schema{Type: "object", Properties: jsonschema.NewProperties()}
		for _, kind := range schemas.Kinds {
			for name, attribute := range describe.Type(kind.Type).Properties.FromOldest() {
				all.Properties.Set(name, attribute)
			}
		}
		return all
	}}
	schema := reflector.Reflect(document{})
	schema.Version, schema.Title = "http://json-schema.org/draft-07/schema#", "The input of a lakeform policy" // the newest that OPA reads
	text, err := json.MarshalIndent(schema, "", "  ")
	return append(text, '\n'), err
}

// inputTypes makes a misspelt field a fault. It would otherwise keep its rule from ever firing.
func inputTypes() (*ast.SchemaSet, error) {
	var schema any
	text, err := InputSchema()
	if err == nil {
		err = json.Unmarshal(text, &schema)
	}
	types := ast.NewSchemaSet()
	types.Put(ast.SchemaRootRef, schema)
	return types, err
}
