package jsonl

import "github.com/tracectl/tracectl/trace"

// Verdict is what a reader made of a record. Every record gets one, so that
// none is lost in silence.
type Verdict struct {
	recordType string
	fate       trace.Fate
	reason     string
	stop       bool
}

// Converted says that a record of the named type is in the trace.
func Converted(recordType string) Verdict {
	return Verdict{recordType: recordType, fate: trace.FateConverted}
}

// Ignored says that a record was understood and left out on purpose.
func Ignored(recordType string) Verdict {
	return Verdict{recordType: recordType, fate: trace.FateIgnored}
}

// Unknown says that the reader does not know a record's type.
func Unknown(recordType string) Verdict {
	return Verdict{recordType: recordType, fate: trace.FateUnknown}
}

// Damaged says why a record of a known type is of no use, such as "it has no id".
func Damaged(recordType, reason string) Verdict {
	return Verdict{recordType: recordType, fate: trace.FateDamaged, reason: reason}
}

// AndStop ends the reading after this record.
func (v Verdict) AndStop() Verdict {
	v.stop = true
	return v
}
