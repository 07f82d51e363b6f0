package jsonl

import (
	"reflect"
	"unsafe"

	"github.com/tracectl/tracectl/internal/diag"
	"github.com/tracectl/tracectl/internal/source"
	"github.com/tracectl/tracectl/trace"
)

// ReadRow is [Read] for one record that a file holds in another way than as
// text, such as in a row of a database. The id names it in messages.
func ReadRow[T any](env *source.Env, file source.File, id string, data []byte, handle func(*T) Verdict) {
	record := new(T)
	err := unmarshal(decoderFor(reflect.TypeFor[T]()), data, unsafe.Pointer(record), env.Limits.Depth, env.Skim)
	mismatch, isMismatch := err.(*Mismatch) //nolint:errorlint // unmarshal does not wrap it.
	if err != nil && !isMismatch {
		env.Log.Count("(unreadable)", trace.FateDamaged, 1)
		env.Log.Add(diag.DamagedRecord, file.At(0), "skipped the row %.80q, which is not valid JSON", id)
		return
	}
	(&tally{env: env, file: file}).judge(handle(record), mismatch, 0)
}

// Judge logs the fate of a record that is inside another, which began at line.
func Judge(env *source.Env, file source.File, line int, verdict Verdict) {
	(&tally{env: env, file: file}).judge(verdict, nil, line)
}
