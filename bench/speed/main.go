//go:build linux

// Command speed times tracectl beside ccusage, and prints the table of
// docs/performance.md. Run it from the repository's root, on a quiet machine.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"github.com/tracectl/tracectl/bench/inflate"
)

const ccusageVersion = "20.0.24"

func main() {
	megabytes := flag.Int64("size", 100, "the size of each session, in `MB`")
	rounds := flag.Int("rounds", 11, "how often to run each command")
	flag.Parse()
	if err := compare(*megabytes*1e6, max(*rounds, 1)); err != nil {
		log.Fatal(err)
	}
}

func compare(size int64, rounds int) (err error) {
	scratch, err := os.MkdirTemp("", "tracectl-speed-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	tools, err := install(scratch)
	if err != nil {
		return err
	}
	fmt.Println("| Session | Command | Seconds | Against ccusage | MB/s | Peak MiB | Output MB |\n|---|---|--:|--:|--:|--:|--:|")
	for _, harness := range inflate.Harnesses {
		home := filepath.Join(scratch, harness)
		path, totals, err := inflate.Session(harness, "testdata/golden", size, home)
		if err != nil {
			return err
		}
		trials := tools.trials(harness, path)
		if err := tools.verify(trials, home, totals); err != nil {
			return err
		}
		if err := measure(trials, home, rounds); err != nil {
			return err
		}
		for _, t := range trials {
			fmt.Printf("| %s | %s | %.3f | %.2f | %.0f | %d | %.0f |\n",
				harness, t.name, t.median(), t.median()/trials[0].median(), float64(size)/1e6/t.median(), t.peakBytes>>20, float64(t.outputBytes)/1e6)
		}
	}
	return tools.printStartUp(scratch)
}

type tools struct{ tracectl, ccusage string }

func install(scratch string) (tools, error) {
	npmPackage := "@ccusage/ccusage-linux-" + map[string]string{"amd64": "x64", "arm64": "arm64"}[runtime.GOARCH]
	t := tools{filepath.Join(scratch, "tracectl"), filepath.Join(scratch, "node_modules", npmPackage, "bin", "ccusage")}
	for _, args := range [][]string{
		{"go", "build", "-ldflags=-s -w", "-o", t.tracectl, "./cmd/tracectl"},
		{"npm", "install", "--silent", "--ignore-scripts", "--prefix", scratch, npmPackage + "@" + ccusageVersion},
	} {
		cmd := exec.Command(args[0], args[1:]...)
		cmd.Env, cmd.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
		if err := cmd.Run(); err != nil {
			return t, fmt.Errorf("%s: %w", cmd, err)
		}
	}
	return t, os.Chmod(t.ccusage, 0o700)
}

// trials begin with ccusage and stats.
func (t tools) trials(harness, path string) []*trial {
	trials := []*trial{
		{name: "ccusage " + ccusageVersion, args: []string{t.ccusage, harness, "daily", "--offline", "--json"}},
		{name: "`stats`", args: []string{t.tracectl, "stats", path, "--json"}},
	}
	for _, to := range []string{"atif", "otlp", "otlp-json", "intake", "braintrust"} {
		trials = append(trials, &trial{name: "`convert --to " + to + "`", args: []string{t.tracectl, "convert", path, "--to", to}})
	}
	return trials
}

func (t tools) printStartUp(home string) error {
	small := &trial{args: []string{t.tracectl, "convert", "testdata/golden/codex/basic"}}
	if err := measure([]*trial{small}, home, 101); err != nil {
		return err
	}
	info, err := os.Stat(t.tracectl)
	if err != nil {
		return err
	}
	fmt.Printf("\nA small recording converts in %.1f ms. The stripped binary has %.1f MB.\n", small.median()*1e3, float64(info.Size())/1e6)
	return nil
}
