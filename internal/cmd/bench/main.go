// Command bench measures lakeform beside its peers and floors, in one run, and
// prints the ratios. With the names of parts as arguments it runs those alone.
// SCALE multiplies the number of resources.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"syscall"

	"lakeform.local/lakeform/internal/lab"
)

// rounds is how often each figure is taken, after one round to warm up. The median counts.
const rounds = 5

type bench struct {
	bin   string
	scale float64
	rows  []string
}

func main() {
	// Terraform starts this program as the provider that does nothing.
	if os.Getenv("TF_PLUGIN_MAGIC_COOKIE") != "" {
		serveIdleProvider()
		return
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:])
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, only []string) error {
	dir, err := os.MkdirTemp("", "lakeform-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	b := &bench{bin: filepath.Join(dir, "bin")}
	if b.scale, err = strconv.ParseFloat(cmp.Or(os.Getenv("SCALE"), "1"), 64); err != nil {
		return fmt.Errorf("SCALE: %w", err)
	}
	if err := lab.Build(ctx, b.bin); err != nil {
		return err
	}
	for _, part := range []struct {
		name string
		run  func(context.Context, *lab.Lab) error
	}{{"api", b.api}, {"terraform", b.terraform}, {"check", b.check}, {"lineage", b.lineage}, {"drift", b.drift}} {
		if len(only) > 0 && !slices.Contains(only, part.name) {
			continue
		}
		l := lab.New(filepath.Join(dir, part.name))
		if err := errors.Join(part.run(ctx, l), l.Close()); err != nil {
			return err
		}
	}
	fmt.Printf("\n%d cores, %s/%s, medians of %d rounds\n\n| Work | lakeform | Against | Ratio | Target |\n|---|---|---|---|---|\n", runtime.NumCPU(), runtime.GOOS, runtime.GOARCH, rounds)
	for _, row := range b.rows {
		fmt.Println(row)
	}
	return nil
}

func (b *bench) scaled(n int) int { return max(1, int(float64(n)*b.scale)) }

// series is one figure from each round, the warm-up first.
type series []float64

func (s series) median() float64 { return slices.Sorted(slices.Values(s[1:]))[len(s[1:])/2] }

type target struct {
	ratio  float64
	atMost bool
}

func atLeast(ratio float64) target { return target{ratio, false} }
func atMost(ratio float64) target  { return target{ratio, true} }

func (b *bench) report(work, unit string, ours float64, peer string, theirs, ratio float64, must target) {
	b.rows = append(b.rows, fmt.Sprintf("| %s | "+unit+" | %s: "+unit+" | %.2f× | %s |", work, ours, peer, theirs, ratio, must.judge(ratio)))
}

func (t target) judge(ratio float64) string {
	if t.ratio == 0 {
		return "none"
	}
	sign := map[bool]string{true: "≤", false: "≥"}[t.atMost]
	return fmt.Sprintf("%s %g×, %s", sign, t.ratio, map[bool]string{true: "met", false: "**missed**"}[t.atMost == (ratio <= t.ratio)])
}

func progress(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }
