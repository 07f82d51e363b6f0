package jsonl

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"reflect"
	"strconv"
	"sync"
	"time"
	"unsafe"

	"github.com/go-faster/jx"

	"github.com/tracectl/tracectl/internal/jsontext"
	"github.com/tracectl/tracectl/trace"
)

// skimSize is how much of a bulk text survives skimming: enough for the header
// of a tool's output, and for a listing to show the start of a prompt.
const skimSize = 512

// Mismatch is the error of a value that was decoded but for one or more fields.
type Mismatch struct {
	// Path locates the first such field.
	Path  string
	Found string
}

func (m *Mismatch) Error() string {
	return fmt.Sprintf("%s has an unexpected %s value", cmp.Or(m.Path, "the record"), m.Found)
}

// Unmarshal decodes one JSON value into *into. After a [*Mismatch], every
// other field is still set.
func Unmarshal[T any](data []byte, into *T) error {
	return unmarshal(decoderFor(reflect.TypeFor[T]()), data, unsafe.Pointer(into), false)
}

// As decodes as much of a kept value as fits a T.
func As[T any](value trace.JSON) T {
	var into T
	encoded := value.String()
	// The decoder only reads its input, and the value is known to be valid.
	_ = Unmarshal(unsafe.Slice(unsafe.StringData(encoded), len(encoded)), &into)
	return into
}

// decodeState is one decoding in progress.
type decodeState struct {
	jx.Decoder
	skim bool
	// bulk is set inside a bulk field while skimming.
	bulk     bool
	mismatch *Mismatch
}

// decodeFunc reads the next value into the variable at p. Its errors are those of syntax.
type decodeFunc func(d *decodeState, p unsafe.Pointer) error

var (
	decodeStates = sync.Pool{New: func() any { return new(decodeState) }}
	errTrailing  = errors.New("more follows the value")
)

func unmarshal(decode decodeFunc, data []byte, into unsafe.Pointer, skim bool) error {
	d, _ := decodeStates.Get().(*decodeState)
	defer decodeStates.Put(d)
	d.ResetBytes(data)
	d.skim, d.bulk, d.mismatch = skim, false, nil
	defer d.ResetBytes(nil)

	if err := decode(d, into); err != nil {
		return err
	}
	if err := d.Skip(); err != io.EOF { //nolint:errorlint // A wrapped EOF is the end of a second, cut value.
		return errTrailing
	}
	if d.mismatch != nil {
		return d.mismatch
	}
	return nil
}

// wrongType skips a value that does not fit its field. A null fits any.
func (d *decodeState) wrongType() error {
	if found := d.Next(); found != jx.Null {
		d.noteMismatch(found)
	}
	return d.Skip()
}

func (d *decodeState) noteMismatch(found jx.Type) {
	if d.mismatch == nil {
		d.mismatch = &Mismatch{Found: found.String()}
	}
}

var decoders sync.Map

func decoderFor(t reflect.Type) decodeFunc {
	return cached(&decoders, t, func() decodeFunc { return decoderSet{}.of(t) })
}

func cached[F any](cache *sync.Map, t reflect.Type, compile func() F) F {
	found, ok := cache.Load(t)
	if !ok {
		found, _ = cache.LoadOrStore(t, compile())
	}
	compiled, _ := found.(F)
	return compiled
}

// decoderSet holds the decoders being compiled, so that types can be recursive.
type decoderSet map[reflect.Type]*decodeFunc

func (set decoderSet) of(t reflect.Type) decodeFunc {
	slot, seen := set[t]
	switch {
	case !seen:
		slot = new(decodeFunc)
		set[t] = slot
		*slot = set.compile(t)
	case *slot == nil:
		return func(d *decodeState, p unsafe.Pointer) error { return (*slot)(d, p) }
	}
	return *slot
}

func (set decoderSet) compile(t reflect.Type) decodeFunc {
	switch {
	case t == textType:
		return decodeText
	case t == jsonType:
		return decodeJSON
	case t == timeType:
		return scalar(jx.String, parseTime)
	case instantiates[trace.Optional[int]](t):
		return set.optional(t)
	case instantiates[TextOr[int]](t):
		return set.textOr(t)
	case reflect.PointerTo(t).Implements(unmarshalerType):
		return custom(t)
	}
	switch t.Kind() {
	case reflect.String:
		return scalar(jx.String, parseString)
	case reflect.Bool:
		return scalar(jx.Bool, func(raw []byte) (bool, bool) { return raw[0] == 't', true })
	case reflect.Int:
		return scalar(jx.Number, parseInteger[int])
	case reflect.Int64:
		return scalar(jx.Number, parseInteger[int64])
	case reflect.Uint8:
		return scalar(jx.Number, parseInteger[uint8])
	case reflect.Float64:
		return scalar(jx.Number, parseFloat)
	case reflect.Pointer:
		return set.pointer(t)
	case reflect.Slice:
		return set.slice(t)
	case reflect.Map:
		return set.mapping(t)
	case reflect.Struct:
		return set.object(t)
	default:
		panic("jsonl: cannot decode into " + t.String())
	}
}

// scalar decodes a value of one JSON type from its checked encoding.
func scalar[T any](want jx.Type, parse func(raw []byte) (T, bool)) decodeFunc {
	return func(d *decodeState, p unsafe.Pointer) error {
		if d.Next() != want {
			return d.wrongType()
		}
		raw, err := d.Raw()
		if err != nil {
			return err
		}
		if value, ok := parse(raw); ok {
			*(*T)(p) = value
		} else {
			d.noteMismatch(want)
		}
		return nil
	}
}

func parseString(raw []byte) (string, bool) {
	return jsontext.Unescape(jsontext.Canonical(raw[1 : len(raw)-1])), true
}

func parseTime(raw []byte) (time.Time, bool) {
	var parsed time.Time
	err := parsed.UnmarshalText(raw[1 : len(raw)-1])
	return parsed.UTC(), err == nil || len(raw) == 2
}

func parseFloat(raw []byte) (float64, bool) {
	value, err := strconv.ParseFloat(string(raw), 64)
	return value, err == nil
}

// parseInteger also takes 12.0 and 1e3, which is how some programs write integers.
func parseInteger[T int | int64 | uint8](raw []byte) (T, bool) {
	value, err := strconv.ParseInt(string(raw), 10, 64)
	if err != nil {
		float, ok := parseFloat(raw)
		if !ok || float != math.Trunc(float) || math.Abs(float) >= math.MaxInt64 {
			return 0, false
		}
		value = int64(float)
	}
	return T(value), int64(T(value)) == value
}

func decodeText(d *decodeState, p unsafe.Pointer) error {
	if d.Next() != jx.String {
		return d.wrongType()
	}
	raw, err := d.Raw()
	if err != nil {
		return err
	}
	if d.bulk && len(raw) > skimSize+2 {
		var short [skimSize + 2]byte
		raw = append(append(append(short[:0], '"'), jsontext.Head(raw[1:], skimSize)...), '"')
	}
	return (*trace.Text)(p).UnmarshalJSON(raw)
}

func decodeJSON(d *decodeState, p unsafe.Pointer) error {
	raw, err := d.Raw()
	if err != nil || d.bulk && len(raw) > skimSize {
		return err
	}
	return (*trace.JSON)(p).UnmarshalJSON(raw)
}

// custom decodes a type that has its own UnmarshalJSON, whose errors are mismatches.
func custom(t reflect.Type) decodeFunc {
	return func(d *decodeState, p unsafe.Pointer) error {
		found := d.Next()
		raw, err := d.Raw()
		if err != nil || found == jx.Null {
			return err
		}
		if target, _ := reflect.TypeAssert[json.Unmarshaler](reflect.NewAt(t, p)); target.UnmarshalJSON(raw) != nil {
			d.noteMismatch(found)
		}
		return nil
	}
}
