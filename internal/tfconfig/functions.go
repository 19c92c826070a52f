package tfconfig

import (
	"bytes"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"maps"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/hashicorp/hcl/v2/ext/tryfunc"
	yaml "github.com/zclconf/go-cty-yaml"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/function"
	"github.com/zclconf/go-cty/cty/function/stdlib"
)

// unknownFunctions are impure, depend on the machine, exist only in one of the
// tools, or have no use in a lakeform resource.
var unknownFunctions = strings.Fields(`bcrypt plantimestamp timestamp uuid pathexpand
	base64gzip base64gunzip cidrcontains cidrhost cidrnetmask cidrsubnet cidrsubnets convert ephemeralasnull
	rsadecrypt textdecodebase64 textencodebase64 urldecode uuidv5`)

var unknownFunction = raw(0, -1, func([]cty.Value) (cty.Value, error) { return cty.DynamicVal, nil })

var pureFunctions = map[string]function.Function{
	"abs": stdlib.AbsoluteFunc, "ceil": stdlib.CeilFunc, "floor": stdlib.FloorFunc, "log": stdlib.LogFunc, "max": stdlib.MaxFunc,
	"min": stdlib.MinFunc, "parseint": stdlib.ParseIntFunc, "pow": stdlib.PowFunc, "signum": stdlib.SignumFunc,

	"chomp": stdlib.ChompFunc, "format": stdlib.FormatFunc, "formatlist": stdlib.FormatListFunc, "indent": stdlib.IndentFunc,
	"join": stdlib.JoinFunc, "lower": stdlib.LowerFunc, "regex": stdlib.RegexFunc, "regexall": stdlib.RegexAllFunc,
	"split": stdlib.SplitFunc, "strrev": stdlib.ReverseFunc, "substr": stdlib.SubstrFunc, "title": stdlib.TitleFunc,
	"trim": stdlib.TrimFunc, "trimprefix": stdlib.TrimPrefixFunc, "trimspace": stdlib.TrimSpaceFunc,
	"trimsuffix": stdlib.TrimSuffixFunc, "upper": stdlib.UpperFunc, "replace": ofTexts(3, replace),
	"startswith": textTest(strings.HasPrefix), "endswith": textTest(strings.HasSuffix), "strcontains": textTest(strings.Contains),
	"basename": textMap(filepath.Base), "dirname": textMap(filepath.Dir),

	"chunklist": stdlib.ChunklistFunc, "coalescelist": stdlib.CoalesceListFunc, "compact": stdlib.CompactFunc, "concat": stdlib.ConcatFunc,
	"contains": stdlib.ContainsFunc, "distinct": stdlib.DistinctFunc, "flatten": stdlib.FlattenFunc, "keys": stdlib.KeysFunc,
	"merge": stdlib.MergeFunc, "range": stdlib.RangeFunc, "reverse": stdlib.ReverseListFunc, "slice": stdlib.SliceFunc,
	"setintersection": stdlib.SetIntersectionFunc, "setproduct": stdlib.SetProductFunc, "setsubtract": stdlib.SetSubtractFunc,
	"setunion": stdlib.SetUnionFunc, "sort": stdlib.SortFunc, "values": stdlib.ValuesFunc, "zipmap": stdlib.ZipmapFunc,
	"length": raw(1, 1, length), "lookup": raw(2, 3, lookup), "element": raw(2, 2, element), "coalesce": raw(1, -1, coalesce),
	"alltrue": truth(false), "anytrue": truth(true), "index": typed(index, cty.DynamicPseudoType, cty.DynamicPseudoType),
	"one": typed(one, cty.DynamicPseudoType), "sum": typed(sum, cty.List(cty.Number)), "transpose": typed(transpose, cty.Map(cty.List(cty.String))),
	"matchkeys": typed(matchKeys, anyList, anyList, anyList),

	"tostring": to(cty.String), "tonumber": to(cty.Number), "tobool": to(cty.Bool),
	"tolist": to(anyList), "toset": to(cty.Set(cty.DynamicPseudoType)), "tomap": to(cty.Map(cty.DynamicPseudoType)),
	"try": tryfunc.TryFunc, "can": tryfunc.CanFunc,
	"sensitive": raw(1, 1, markSensitive), "nonsensitive": raw(1, 1, unmarkSensitive), "issensitive": raw(1, 1, isSensitive),

	"csvdecode": stdlib.CSVDecodeFunc, "jsondecode": ofTexts(1, decodeJSON), "jsonencode": stdlib.JSONEncodeFunc,
	"yamldecode": ofTexts(1, decodeYAML), "yamlencode": yaml.YAMLEncodeFunc, "urlencode": textMap(url.QueryEscape),
	"base64encode": textMap(toBase64), "base64decode": ofTexts(1, fromBase64),
	"formatdate": stdlib.FormatDateFunc, "timeadd": stdlib.TimeAddFunc, "timecmp": ofTexts(2, compareTimes),
}

// digests each have a second function, of a file.
var digests = map[string]func(string) string{
	"md5": digest(md5.New, hex.EncodeToString), "sha1": digest(sha1.New, hex.EncodeToString),
	"sha256": digest(sha256.New, hex.EncodeToString), "sha512": digest(sha512.New, hex.EncodeToString),
	"base64sha256": digest(sha256.New, base64.StdEncoding.EncodeToString), "base64sha512": digest(sha512.New, base64.StdEncoding.EncodeToString),
}

func (e *evaluator) functionTable() map[string]function.Function {
	table := e.fileFunctions()
	maps.Copy(table, pureFunctions)
	for name, f := range digests {
		table[name] = textMap(f)
	}
	for _, name := range unknownFunctions {
		table[name] = unknownFunction
	}
	for _, name := range slices.Collect(maps.Keys(table)) {
		table["core::"+name] = table[name]
	}
	return table
}

var providerFunction = regexp.MustCompile(`provider(\s*::\s*[\pL\pN_-]+){2,3}`)

// allowProviderFunctions declares those that a file names. Were they missing,
// try() would take them for errors and give its fallback.
func (e *evaluator) allowProviderFunctions(src []byte) {
	if bytes.Contains(src, []byte("::")) {
		for _, name := range providerFunction.FindAll(src, -1) {
			e.functions.Functions[string(bytes.Join(bytes.Fields(name), nil))] = unknownFunction
		}
	}
}

type body func(args []cty.Value) (cty.Value, error)

// typed makes a function whose arguments arrive converted, known at the top, not null and unmarked.
func typed(f body, types ...cty.Type) function.Function {
	spec := &function.Spec{
		Type: function.StaticReturnType(cty.DynamicPseudoType),
		Impl: func(args []cty.Value, _ cty.Type) (cty.Value, error) { return f(args) },
	}
	for i, t := range types {
		spec.Params = append(spec.Params, function.Parameter{Name: fmt.Sprint("argument ", i+1), Type: t})
	}
	return function.New(spec)
}

func ofTexts(count int, f func(args []string) (cty.Value, error)) function.Function {
	return typed(func(args []cty.Value) (cty.Value, error) {
		texts := make([]string, len(args))
		for i, arg := range args {
			texts[i] = arg.AsString()
		}
		return f(texts)
	}, slices.Repeat([]cty.Type{cty.String}, count)...)
}

func textMap(f func(string) string) function.Function {
	return ofTexts(1, func(args []string) (cty.Value, error) { return cty.StringVal(f(args[0])), nil })
}

func textTest(f func(string, string) bool) function.Function {
	return ofTexts(2, func(args []string) (cty.Value, error) { return cty.BoolVal(f(args[0], args[1])), nil })
}

// decodeJSON and decodeYAML keep decoders that recurse from deeply nested text.
func decodeJSON(args []string) (cty.Value, error) {
	dec := jsontext.NewDecoder(strings.NewReader(args[0]), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for _, err := dec.ReadToken(); err == nil; _, err = dec.ReadToken() {
		if dec.StackDepth() > MaxNesting {
			return cty.NilVal, fmt.Errorf("the text %w", errNesting)
		}
	}
	return stdlib.JSONDecode(cty.StringVal(args[0]))
}

func decodeYAML(args []string) (cty.Value, error) {
	if deepest, _ := survey([]byte(args[0])); deepest > MaxNesting || strings.Contains(args[0], strings.Repeat("- ", MaxNesting)) {
		return cty.NilVal, fmt.Errorf("the text %w", errNesting)
	}
	return yaml.YAMLDecodeFunc.Call([]cty.Value{cty.StringVal(args[0])})
}

func digest(newHash func() hash.Hash, encode func([]byte) string) func(string) string {
	return func(text string) string {
		h := newHash()
		h.Write([]byte(text))
		return encode(h.Sum(nil))
	}
}

func toBase64(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func fromBase64(args []string) (cty.Value, error) {
	text, err := base64.StdEncoding.DecodeString(args[0])
	if err != nil || !utf8.Valid(text) {
		return cty.NilVal, errors.New("the argument is not UTF-8 text in base64")
	}
	return cty.StringVal(string(text)), nil
}

// replace takes a pattern between slashes for a regular expression.
func replace(args []string) (cty.Value, error) {
	text, old, with := args[0], args[1], args[2]
	if len(old) < 2 || old[0] != '/' || old[len(old)-1] != '/' {
		return cty.StringVal(strings.ReplaceAll(text, old, with)), nil
	}
	pattern, err := regexp.Compile(old[1 : len(old)-1])
	if err != nil {
		return cty.NilVal, err
	}
	return cty.StringVal(pattern.ReplaceAllString(text, with)), nil
}

func compareTimes(args []string) (cty.Value, error) {
	a, errA := time.Parse(time.RFC3339, args[0])
	b, errB := time.Parse(time.RFC3339, args[1])
	return cty.NumberIntVal(int64(a.Compare(b))), errors.Join(errA, errB)
}

func markSensitive(args []cty.Value) (cty.Value, error) { return args[0].Mark(sensitive), nil }

func unmarkSensitive(args []cty.Value) (cty.Value, error) {
	value, marks := args[0].Unmark()
	delete(marks, sensitive)
	return value.WithMarks(marks), nil
}

func isSensitive(args []cty.Value) (cty.Value, error) {
	if !args[0].IsKnown() && !args[0].HasMark(sensitive) {
		return cty.UnknownVal(cty.Bool), nil
	}
	return cty.BoolVal(args[0].HasMark(sensitive)), nil
}
