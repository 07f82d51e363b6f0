package main

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tracectl/tracectl/internal/diag"
)

var update = flag.Bool("update", false, "rewrite the generated pages and the listing of the surface")

const generatedMark = "<!-- What follows is generated: go test ./cmd/tracectl -run Reference -update -->\n"

// allCommands lists the commands that do something, in the order of the help.
func allCommands(cmd *cobra.Command) []*cobra.Command {
	var all []*cobra.Command
	for _, child := range cmd.Commands() {
		if child.Runnable() && !child.HasSubCommands() {
			all = append(all, child)
		}
		all = append(all, allCommands(child)...)
	}
	return all
}

func TestCommandReference(t *testing.T) {
	var page strings.Builder
	commands := allCommands(newRootCommand())
	page.WriteString("\n| Command | What it does |\n|---|---|\n")
	for _, cmd := range commands {
		name := strings.TrimPrefix(cmd.CommandPath(), "tracectl ")
		fmt.Fprintf(&page, "| [`%s`](#%s) | %s |\n", name, strings.ReplaceAll(name, " ", "-"), cmd.Short)
	}
	// A flag is described at the first command that has it, and named at the others.
	described := map[string]bool{}
	for _, cmd := range commands {
		if cmd.Example == "" {
			t.Errorf("%s has no examples", cmd.CommandPath())
		}
		examples := strings.ReplaceAll(strings.TrimSpace(cmd.Example), "\n  ", "\n")
		fmt.Fprintf(&page, "\n## %s\n\n`%s`\n\n```sh\n%s\n```\n", strings.TrimPrefix(cmd.CommandPath(), "tracectl "), cmd.UseLine(), examples)
		if cmd.Long != "" {
			fmt.Fprintf(&page, "\n%s\n", cmd.Long)
		}
		page.WriteString(flagTable(cmd, described))
	}
	checkGenerated(t, "../../docs/commands.md", page.String())
}

func flagTable(cmd *cobra.Command, described map[string]bool) string {
	var table strings.Builder
	var shared []string
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		value, usage := pflag.UnquoteUsage(f)
		if !slices.Contains([]string{"", "0", "0s", "false", "[]"}, f.DefValue) {
			usage += " (default `" + f.DefValue + "`)"
		}
		if described[f.Name+usage] {
			shared = append(shared, "`--"+f.Name+"`")
			return
		}
		described[f.Name+usage] = true
		name := "--" + f.Name
		if f.Shorthand != "" {
			name = "-" + f.Shorthand + ", " + name
		}
		if value != "" && f.NoOptDefVal != "" {
			value = "[" + value + "]"
		}
		fmt.Fprintf(&table, "| `%s` | %s |\n", strings.TrimSpace(name+" "+value), strings.ReplaceAll(usage, "|", `\|`))
	})
	text := ""
	if table.Len() > 0 {
		text = "\n| Flag | Meaning |\n|---|---|\n" + table.String()
	}
	if len(shared) > 0 {
		text += "\nAs in the commands above: " + strings.Join(shared, " ") + ".\n"
	}
	return text
}

func TestDiagnosticReference(t *testing.T) {
	var page strings.Builder
	page.WriteString("\n| Code | Severity | Meaning |\n|---|---|---|\n")
	for _, code := range diag.Codes {
		fmt.Fprintf(&page, "| `%s` | %s | %s |\n", code.Code, code.Severity, code.Meaning)
	}
	checkGenerated(t, "../../docs/diagnostics.md", page.String())
}

// checkGenerated compares the part of a page that follows the mark.
func checkGenerated(t *testing.T, path, want string) {
	t.Helper()
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	written, generated, _ := strings.Cut(strings.ReplaceAll(string(page), "\r\n", "\n"), generatedMark)
	if *update {
		if err := os.WriteFile(path, []byte(written+generatedMark+want), 0o600); err != nil {
			t.Fatal(err)
		}
	} else if diff := cmp.Diff(generated, want); diff != "" {
		t.Errorf("%s is out of date; run this test with -update:\n%s", path, diff)
	}
}
