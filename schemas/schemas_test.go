package schemas

import (
	"flag"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"
)

func init() { _ = flag.Set("rapid.seed", "1") } // rapid has defined the flag

func parse(t *testing.T, text string) (v Value) {
	require.NoError(t, json.Unmarshal([]byte(text), &v))
	return v
}

func TestEachFaultNamesAttributeValueAndFix(t *testing.T) {
	for _, test := range []struct {
		kind             *Kind
		attributes, want string
	}{
		{TeamKind, `"memebers":[]`, `memebers = [] is not a known attribute. Write "members".`},
		{TeamKind, `"members":"ana"`, `members = "ana" is a string. Write a list.`},
		{TeamKind, `"members":["ana",null]`, `members[1] is null`},
		{TeamKind, `"hadoop_users":["a,b"]`, `hadoop_users[0] = "a,b" is not one Hadoop user name`},
		{TeamKind, `"hadoop_users":["*"]`, `is not one Hadoop user name`},
		{TeamKind, `"hadoop_users":["a admins"]`, `is not one Hadoop user name`},
		{TeamKind, `"hadoop_users":["${user.name}"]`, `is not one Hadoop user name`},
		{TeamKind, `"paths":["/"]`, `is the root of the file system`},
		{TeamKind, `"paths":["/a/../b"]`, `holds ".."`},
		{TeamKind, `"paths":["/a/*"]`, `reads as a pattern`},
		{TeamKind, `"paths":["/a/b "]`, `a space at the edge`},
		{TeamKind, `"paths":["/a\u200b"]`, `invisible character`},
		{TeamKind, `"paths":["hdfs://east/a"]`, `is a URI`},
		{TeamKind, `"paths":["/a/.snapshot"]`, `which HDFS reserves`},
		{TeamKind, `"limits":{"storage":"20TB"}`, `Write "20TiB".`},
		{TeamKind, `"limits":{"storage":"1,5TiB"}`, `is not a size`},
		{TeamKind, `"limits":{"storage":"20"}`, `has no known unit`},
		{TeamKind, `"limits":{"storage":"9EiB"}`, `is out of range`},
		{TeamKind, `"limits":{"weight":1e999}`, `is out of range`},
		{TeamKind, `"on_drift":"Revert"`, `Write "revert".`},
		{TeamKind, `"description":"` + strings.Repeat("x", MaxTextBytes+1) + `"`, `is longer than 8192 bytes`},
		{DatasetKind, `"team":"t"`, `path is required`},
		{DatasetKind, `"team":"t","path":"/a","quota":{"files":1.5}`, `quota.files = 1.5 has a fraction`},
		{ResourceGroupKind, `"team":"t","weight":0`, `weight = 0 is out of range`},
		{ResourceGroupKind, `"team":"t","weight":1,"capacity_percent":5`, `is set together with weight`},
		{ResourceGroupKind, `"team":"t","parent":"root.etl"`, `Leave out "root."`},
		{ResourceGroupKind, `"team":"t","parent":"etl","tier":"kpi"`, `is inherited`},
		{ResourceGroupKind, `"team":"t","idcs":{}`, `in no data centre`},
		{ResourceGroupKind, `"team":"t","yarn_settings":{"state":"STOPPED"}`, `cannot be set through yarn_settings`},
		{ResourceGroupKind, `"team":"t","yarn_settings":{"other.capacity":"1w"}`, `is not a key that yarn_settings can set`},
		{ResourceGroupKind, `"team":"t","yarn_settings":{"user-limit-factor":"${x}"}`, `is not a value that YARN takes`},
	} {
		_, verdicts := test.kind.Validate("x", parse(t, `{"name":"x",`+test.attributes+`}`))
		if assert.Len(t, verdicts, 1, test.attributes) {
			assert.Contains(t, verdicts[0].String(), test.want)
			assert.NotEmpty(t, verdicts[0].Fix)
		}
	}
}

func TestNamesThatYARNWouldMisread(t *testing.T) {
	for _, name := range []string{"a,b", "a(", "a.b", "a b", "", "root", "accessible-node-labels", "é", "a\n"} {
		_, verdicts := ResourceGroupKind.Validate(name, Obj().With("name", Str(name)).With("team", Str("t")))
		assert.True(t, Refused(verdicts), "%q", name)
	}
}

func TestUnits(t *testing.T) {
	for text, want := range map[string]Size{"20TiB": 20 << 40, "1.5 gib": 3 << 29, "1B": 1, "1EiB": 1 << 60} {
		var size Size
		require.NoError(t, size.UnmarshalText([]byte(text)))
		assert.Equal(t, want, size)
	}
	for text, want := range map[string]time.Duration{"15m": 15 * time.Minute, "90d": 2160 * time.Hour, "1d12h": 36 * time.Hour, "6mo": 0, "-1d": 0, "0s": 0, "1.5d": 0, "": 0, "5": 0} {
		var d Duration
		assert.Equal(t, want == 0, d.UnmarshalText([]byte(text)) != nil, text)
		assert.Equal(t, want, time.Duration(d), text)
	}
	rapid.Check(t, func(t *rapid.T) {
		want, back := Size(rapid.Int64Range(1, maxSize).Draw(t, "size")), Size(0)
		require.NoError(t, back.UnmarshalText([]byte(want.String())))
		assert.Equal(t, want, back)
	})
}

func TestPathsCompareBySegment(t *testing.T) {
	var p Path
	require.NoError(t, p.UnmarshalText([]byte("//warehouse//a/")))
	assert.True(t, p.Holds("/warehouse/a") && p.Holds("/warehouse/a/b"))
	assert.False(t, p.Holds("/warehouse/ab") || p.Holds("/warehouse"))
}

func anyValue(t *rapid.T, names []string, depth int) Value {
	switch shape := rapid.IntRange(0, 5).Draw(t, "shape"); {
	case shape == 0:
		return Str(rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"/a", "1TiB", "kpi", "a.b"})).Draw(t, "text"))
	case shape == 1:
		return Value{Shape: Number, Text: fmt.Sprint(rapid.Float64Range(-2, 200).Draw(t, "number"))}
	case shape == 2:
		return Flag(true)
	case shape == 3 && depth > 0:
		return Value{Shape: List, Items: []Value{anyValue(t, names, depth-1)}}
	case shape == 4 && depth > 0:
		return anyObject(t, names, depth-1)
	}
	return Value{}
}

func anyObject(t *rapid.T, names []string, depth int) Value {
	object := Obj()
	for _, name := range rapid.SliceOfN(rapid.SampledFrom(names), 0, 5).Draw(t, "names") {
		object = object.With(name, anyValue(t, names, depth))
	}
	return object
}

func TestAnyValueSurvivesJSONAndGetsOnlyClearVerdicts(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		kind, names := rapid.SampledFrom(Kinds).Draw(t, "kind"), []string{"files", "east", "other"}
		for _, attr := range kind.Type.Attrs {
			names = append(names, attr.Name)
		}
		value, back := anyObject(t, names, 3), Value{}
		require.NoError(t, json.Unmarshal([]byte(value.String()), &back))
		assert.True(t, value.Equal(back))
		_, verdicts := kind.Validate("x", value)
		for _, v := range verdicts {
			assert.True(t, v.Attribute != "" && v.Message != "" && v.Fix != "", v)
		}
	})
}
