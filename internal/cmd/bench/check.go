package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"lakeform.local/lakeform/internal/client"
	"lakeform.local/lakeform/internal/lab"
	"lakeform.local/lakeform/internal/tfconfig"
	"lakeform.local/lakeform/internal/wire"
	"lakeform.local/lakeform/schemas"
)

// conftestPolicy is the few rules that the text of one file allows.
const conftestPolicy = `package main

resources contains {"kind": kind, "name": name, "body": body} if {
	some kind, named in input.resource
	some name, bodies in named
	some body in bodies
}

deny contains sprintf("%s belongs to another team", [r.name]) if {
	some r in resources
	r.body.team != "bench"
}

deny contains sprintf("%s is outside the team's paths", [r.name]) if {
	some r in resources
	r.kind == "lakeform_dataset"
	not startswith(r.body.path, "/warehouse/")
}

deny contains sprintf("%s needs an approval", [r.name]) if {
	some r in resources
	r.body.priority in {"p0", "p1"}
}
`

// writeRepo declares n resources, a hundred to a file: of each hundred two are
// groups, one a policy, 37 datasets and 60 jobs, which depend on earlier ones.
func writeRepo(dir string, n int) (err error) {
	random := rand.New(rand.NewPCG(1, 1))
	files := map[string]string{"providers.tf": workload{}.hcl("", true), "policy/main.rego": conftestPolicy}
	var datasets, jobs []string
	for file := range max(1, n/100) {
		var text strings.Builder
		block := func(kind string, i int, body string, args ...any) string {
			name := fmt.Sprintf("r%d_%d", file, i)
			fmt.Fprintf(&text, "resource \"lakeform_%s\" %q {\n  name = %[2]q\n  team = \"bench\"\n  %s\n}\n\n", kind, name, fmt.Sprintf(body, args...))
			return "lakeform_" + kind + "." + name + ".id"
		}
		groups := []string{block("resource_group", 0, `parent = "etl"`), block("resource_group", 1, "parent = \"etl\"\n  weight = 2")}
		policy := block("placement_policy", 0, `idc = "east"`)
		for i := range 37 {
			datasets = append(datasets, block("dataset", i, "path = \"/warehouse/r%d/d%d\"\n  placement = %s\n  quota = { raw_space = \"1TiB\", files = 100000 }", file, i, policy))
		}
		for i := range 60 {
			upstream := ""
			if len(jobs) > 0 {
				upstream = jobs[random.IntN(len(jobs))]
			}
			jobs = append(jobs, block("job", i, "resource_group = %s\n  upstream = [%s]\n  reads = [{ dataset = %s, lookback = \"7d\" }]\n  writes = [%s]",
				groups[i%2], upstream, datasets[random.IntN(len(datasets))], datasets[len(datasets)-1-i%37]))
		}
		files[fmt.Sprintf("part%d.tf", file)] = text.String()
	}
	for name, text := range files {
		err = errors.Join(err, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755), os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	return err
}

func put(kind *schemas.Kind, id string, attributes schemas.Value) wire.Operation {
	return wire.Operation{Op: wire.Put, Kind: kind.Name, ID: id, Attributes: attributes}
}

// store commits operations, in changes of a size that the server takes.
func store(ctx context.Context, api *client.Client, ops []wire.Operation) error {
	for len(ops) > 0 {
		n := min(len(ops), 10000)
		if _, err := api.Change(ctx, wire.Change{Operations: ops[:n]}); err != nil {
			return fmt.Errorf("%.2000w", err)
		}
		ops = ops[n:]
	}
	return nil
}

func (b *bench) check(ctx context.Context, l *lab.Lab) error {
	world, err := l.World(ctx, b.bin, false)
	if err != nil {
		return err
	}
	n, lakeform := b.scaled(10000), filepath.Join(b.bin, "lakeform")
	dir, dirErr := l.Mkdir("repo")
	env, envErr := l.TerraformEnv(filepath.Join(b.bin, "terraform-provider-lakeform"))
	terraform, terraformErr := lab.Tool(ctx, "terraform")
	conftest, conftestErr := lab.Tool(ctx, "conftest")
	api, apiErr := client.New(world.Server.URL, world.Server.Token)
	if err := errors.Join(dirErr, envErr, terraformErr, conftestErr, apiErr); err != nil {
		return err
	}
	member, err := api.CreateToken(ctx, wire.TokenRequest{Subject: "dev"})
	env = append(env, world.Server.Env(member.Secret)...)
	if err := errors.Join(err, writeRepo(dir, n), store(ctx, api, []wire.Operation{
		put(schemas.TeamKind, "bench", schemas.Obj().With("members", schemas.Strs([]string{"dev"})).With("paths", schemas.Strs([]string{"/warehouse"}))),
		put(schemas.ResourceGroupKind, "etl", schemas.Obj().With("team", schemas.Str("bench"))),
	})); err != nil {
		return err
	}
	files, _ := filepath.Glob(filepath.Join(dir, "*.tf")) // the pattern is valid
	if _, err := timed(ctx, dir, env, []string{terraform, "init"}); err != nil {
		return err
	}
	var peers, offline, fresh, stored series
	measure := func(into *series, commands ...[]string) {
		if err == nil {
			var took float64
			took, err = timed(ctx, dir, env, commands...)
			*into = append(*into, took)
			progress("check: %s took %.2f s", filepath.Base(commands[0][0]), took)
		}
	}
	for range rounds + 1 {
		measure(&peers, []string{terraform, "validate"}, append([]string{conftest, "test"}, files...))
		measure(&offline, []string{lakeform, "check", "--offline"})
		measure(&fresh, []string{lakeform, "check"})
	}
	if err == nil {
		err = storeAllButOne(ctx, api, dir)
	}
	measure(new(series), []string{lakeform, "wait"})
	for range rounds + 1 {
		measure(&stored, []string{lakeform, "check"})
	}
	if err != nil {
		return err
	}
	compare := func(work string, ours series) {
		b.report(work, "%.2f s", ours.median(), "`terraform validate` and conftest", peers.median(), peers.median()/ours.median(), atLeast(5))
	}
	compare(fmt.Sprintf("`check` of %d resources, of which one is new, as a speed-up", n), stored)
	compare("The same with all of them new", fresh)
	compare("The same with `--offline`", offline)
	return nil
}

func storeAllButOne(ctx context.Context, api *client.Client, dir string) error {
	config, err := tfconfig.Load(dir, tfconfig.Options{})
	if err != nil {
		return err
	}
	// A file refers only to those with lower numbers.
	byFile := map[string][]wire.Operation{}
	for _, r := range config.Resources {
		name := filepath.Base(r.Place.File)
		byFile[name] = append(byFile[name], put(schemas.Lookup(r.Ref.Kind), r.Ref.ID, r.Attributes))
	}
	var ops []wire.Operation
	for file := range len(byFile) {
		ops = append(ops, byFile[fmt.Sprintf("part%d.tf", file)]...)
	}
	return store(ctx, api, ops[:len(ops)-1])
}
