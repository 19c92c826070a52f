package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"lakeform.local/lakeform/internal/client"
	"lakeform.local/lakeform/internal/hclout"
	"lakeform.local/lakeform/internal/wire"
)

const leftFile = "left-alone.txt"

func (c *cli) discover() *cobra.Command {
	var dir string
	search := wire.Search{Depth: new(int)}
	cmd := &cobra.Command{
		Use: "discover --out DIR", Short: "Write HCL that adopts the queues, mounts and quotas that nobody has declared", Args: cobra.NoArgs,
		Long: "Write HCL that adopts the queues, mounts and quotas that nobody has declared, one file for each team. Admins only.\n\n" +
			"Applying it changes nothing in the clusters. What cannot be declared is listed in " + leftFile + ".\n" +
			"To say that a directory has no quota, a NameNode walks all of it. On a large cluster, narrow the search.",
		Example: "  lakeform discover --out cluster\n  lakeform discover --out cluster --path /warehouse --depth 2",
		RunE: c.calling(func(ctx context.Context, api *client.Client, _ []string) error {
			if err := requireFree(dir); err != nil {
				return err
			}
			export, err := api.Search(ctx, search)
			if err != nil {
				return err
			}
			files, summary := layOut(export)
			if len(export.Blocks) == 0 {
				return c.print(export, append(summary, []string{"There is nothing to adopt."}))
			}
			if err := writeAll(dir, files); err != nil {
				return err
			}
			return c.print(export, append(summary, []string{"Review " + dir + ", and apply it with an admin token."}))
		}),
	}
	cmd.Flags().StringVar(&dir, "out", "", "the `directory` to write, which must hold no Terraform files")
	cmd.Flags().StringVar(&search.Team, "team", "unassigned", "the team of what no other seems to own")
	cmd.Flags().StringArrayVar(&search.Paths, "path", nil, "look for mounts and quotas only at and below this `path`")
	cmd.Flags().IntVar(search.Depth, "depth", 3, "how many levels down to look for quotas")
	cobra.CheckErr(cmd.MarkFlagRequired("out"))
	return cmd
}

// requireFree keeps a second run from going over files that someone has edited.
func requireFree(dir string) error {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		if name := strings.TrimSuffix(entry.Name(), ".json"); slices.Contains([]string{".tf", ".tofu"}, filepath.Ext(name)) || name == leftFile {
			return fmt.Errorf("%s has %s already: name a new directory", dir, entry.Name())
		}
	}
	return err
}

func layOut(export wire.Export) (files map[string][]byte, summary table) {
	// Two teams whose names differ only in case share a file, as some file systems would have it.
	byFile, module := map[string][]wire.Block{}, hclout.NewModule(export.Blocks)
	for _, block := range export.Blocks {
		name := strings.ToLower(block.Team()) + ".team.tf"
		byFile[name] = append(byFile[name], block)
	}
	files = map[string][]byte{"providers.tf": []byte(hclout.Providers)}
	var left table
	for _, l := range export.Left {
		left.Row(l.Object + " " + l.Reason + ".")
	}
	if len(left) > 0 {
		files[leftFile] = []byte(left.Text(""))
		summary = slices.Concat(table{{"Left alone:"}}, left, table{{""}})
	}
	for _, name := range slices.Sorted(maps.Keys(byFile)) {
		files[name] = module.File(byFile[name])
		summary.Row(name + ": " + wire.Count(len(byFile[name]), "resource"))
	}
	return files, summary
}

// writeAll leaves none of the files if it cannot write all.
func writeAll(dir string, files map[string][]byte) error {
	err := os.MkdirAll(dir, 0o755)
	for name, text := range files {
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, name), text, 0o644)
		}
	}
	if err != nil {
		for name := range files {
			_ = os.Remove(filepath.Join(dir, name)) // it may never have been written
		}
	}
	return err
}
