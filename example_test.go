package tracectl_test

import (
	"bytes"
	"context"
	"fmt"
	"log"

	"github.com/tracectl/tracectl"
)

func ExampleRead() {
	run, err := tracectl.Read(context.Background(), "testdata/golden/codex/basic", tracectl.ReadOptions{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(run.Agent.Name, run.Outcome, run.TreeSpend().Usage.Input.Value, "prompt tokens")
	for _, call := range run.Calls() {
		fmt.Println(call.Kind, call.Cwd, call.ExitCode.Value)
	}
	fmt.Println(run.Answer())
	// Output:
	// codex completed 8082 prompt tokens
	// shell /home/dev/app 0
	// shell /home/dev/app 0
	// The file says hello.
}

func ExampleEnrich() {
	transcripts := []string{"testdata/golden/codex/basic/stdout.jsonl"}
	run, err := tracectl.Enrich(context.Background(), transcripts, "testdata/golden/codex/basic/home", tracectl.ReadOptions{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(run.Prompt())
	fmt.Println(run.Report.Pairing.Paired, "calls paired")
	// Output:
	// What is in hello.txt?
	// 2 calls paired
}

func ExampleRuns() {
	for run, err := range tracectl.Runs(context.Background(), []string{"testdata/golden/codex/fork/home", "missing.jsonl"}, tracectl.ReadOptions{}) {
		if err != nil {
			fmt.Println("one input could not be read")
			continue
		}
		fmt.Println(run.Prompt())
	}
	// Output:
	// First prompt.
	// Second prompt.
	// one input could not be read
}

func ExampleWrite() {
	ctx := context.Background()
	run, err := tracectl.Read(ctx, "testdata/golden/codex/basic", tracectl.ReadOptions{})
	if err != nil {
		log.Fatal(err)
	}
	var spans bytes.Buffer
	if err := tracectl.Write(ctx, &spans, run, tracectl.WriteOptions{To: "otlp"}); err != nil {
		log.Fatal(err)
	}
	again, err := tracectl.Read(ctx, "-", tracectl.ReadOptions{Stdin: &spans})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(again.TreeSpend() == run.TreeSpend())
	// Output: true
}
