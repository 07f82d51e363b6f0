package jsonl

import (
	"reflect"
	"strings"
	"unsafe"

	"github.com/go-faster/jx"
)

// optional decodes a [trace.Optional], whose fields are Value and Known.
func (set decoderSet) optional(t reflect.Type) decodeFunc {
	value, known := set.of(t.Field(0).Type), t.Field(1).Offset
	return func(d *decodeState, p unsafe.Pointer) error {
		fits, err := d.try(value, p)
		*(*bool)(unsafe.Add(p, known)) = fits
		return err
	}
}

// try decodes a value and reports whether it was neither null nor of the wrong type.
func (d *decodeState) try(decode decodeFunc, p unsafe.Pointer) (bool, error) {
	if d.Next() == jx.Null {
		return false, d.Skip()
	}
	earlier := d.mismatch
	d.mismatch = nil
	err := decode(d, p)
	fits := d.mismatch == nil || d.mismatch.Path != ""
	if earlier != nil {
		d.mismatch = earlier
	}
	return fits, err
}

// textOr decodes a [TextOr], whose fields are Text, Value and IsValue.
func (set decoderSet) textOr(t reflect.Type) decodeFunc {
	value, offset, isValue := set.of(t.Field(1).Type), t.Field(1).Offset, t.Field(2).Offset
	return func(d *decodeState, p unsafe.Pointer) error {
		if d.Next() == jx.String {
			return decodeText(d, p)
		}
		fits, err := d.try(value, unsafe.Add(p, offset))
		*(*bool)(unsafe.Add(p, isValue)) = fits
		return err
	}
}

func (set decoderSet) pointer(t reflect.Type) decodeFunc {
	target := t.Elem()
	decode := set.of(target)
	return func(d *decodeState, p unsafe.Pointer) error {
		value := reflect.New(target).UnsafePointer()
		fits, err := d.try(decode, value)
		if fits {
			*(*unsafe.Pointer)(p) = value
		}
		return err
	}
}

// slice leaves out nil elements, so that no reader has to check for them.
func (set decoderSet) slice(t reflect.Type) decodeFunc {
	element, ofPointers := set.of(t.Elem()), t.Elem().Kind() == reflect.Pointer
	return func(d *decodeState, p unsafe.Pointer) error {
		if d.Next() != jx.Array {
			return d.wrongType()
		}
		slice := reflect.NewAt(t, p).Elem()
		slice.SetZero()
		err := d.Arr(func(*jx.Decoder) error {
			n := slice.Len()
			slice.Grow(1)
			slice.SetLen(n + 1)
			last := slice.Index(n)
			err := d.inside("[]", element, last.Addr().UnsafePointer())
			if ofPointers && last.IsNil() {
				slice.SetLen(n)
			}
			return err
		})
		if slice.IsNil() {
			slice.Set(reflect.MakeSlice(t, 0, 0))
		}
		return err
	}
}

// inside decodes a part of a value, and adds its name to the path of a new mismatch.
func (d *decodeState) inside(name string, decode decodeFunc, p unsafe.Pointer) error {
	earlier := d.mismatch
	err := decode(d, p)
	if found := d.mismatch; found != earlier {
		if found.Path != "" && found.Path[0] != '[' {
			name += "."
		}
		found.Path = name + found.Path
	}
	return err
}

func (set decoderSet) mapping(t reflect.Type) decodeFunc {
	member := set.mapMember(t)
	return func(d *decodeState, p unsafe.Pointer) error {
		if d.Next() != jx.Object {
			return d.wrongType()
		}
		reflect.NewAt(t, p).Elem().Set(reflect.MakeMap(t))
		return d.ObjBytes(func(_ *jx.Decoder, key []byte) error { return member(d, p, key) })
	}
}

// memberFunc reads the value of one key into the map at p.
type memberFunc func(d *decodeState, p unsafe.Pointer, key []byte) error

func (set decoderSet) mapMember(t reflect.Type) memberFunc {
	decode := set.of(t.Elem())
	return func(d *decodeState, p unsafe.Pointer, key []byte) error {
		mapping, value := reflect.NewAt(t, p).Elem(), reflect.New(t.Elem())
		name := strings.ToValidUTF8(string(key), "\uFFFD")
		err := d.inside("*", decode, value.UnsafePointer())
		if mapping.IsNil() {
			mapping.Set(reflect.MakeMap(t))
		}
		if t.Elem().Kind() != reflect.Pointer || !value.Elem().IsNil() {
			mapping.SetMapIndex(reflect.ValueOf(name).Convert(t.Key()), value.Elem())
		}
		return err
	}
}

// fieldDecoder is a field with what is needed to decode it.
type fieldDecoder struct {
	name    string
	offset  uintptr
	decode  decodeFunc
	selects bool
}

// objectDecoder decodes one struct type.
type objectDecoder struct {
	typ reflect.Type
	// byLength finds a key with a comparison or two, which beats hashing it.
	byLength      [][]fieldDecoder
	unknown       memberFunc
	unknownOffset uintptr
}

func (set decoderSet) object(t reflect.Type) decodeFunc {
	object := &objectDecoder{typ: t}
	for _, f := range fieldsOf(t) {
		if f.has("unknown") {
			object.unknown, object.unknownOffset = set.mapMember(f.typ), f.offset
			continue
		}
		for len(object.byLength) <= len(f.name) {
			object.byLength = append(object.byLength, nil)
		}
		decoder := fieldDecoder{f.name, f.offset, withOptions(f, set.of(f.typ)), f.has("selects")}
		object.byLength[len(f.name)] = append(object.byLength[len(f.name)], decoder)
	}
	return object.decode
}

func withOptions(f field, decode decodeFunc) decodeFunc {
	loose, bulk := f.has("loose"), f.has("bulk")
	if !loose && !bulk {
		return decode
	}
	return func(d *decodeState, p unsafe.Pointer) error {
		mismatch, wasBulk := d.mismatch, d.bulk
		d.bulk = wasBulk || bulk && d.skim
		err := decode(d, p)
		if d.bulk = wasBulk; loose {
			d.mismatch = mismatch
		}
		return err
	}
}

func (o *objectDecoder) decode(d *decodeState, p unsafe.Pointer) error {
	if d.Next() != jx.Object {
		return d.wrongType()
	}
	wanted := true
	return d.ObjBytes(func(_ *jx.Decoder, key []byte) error {
		if !wanted {
			return d.Skip()
		}
		f := o.find(key)
		switch {
		case f == nil && o.unknown != nil:
			return o.unknown(d, unsafe.Add(p, o.unknownOffset), key)
		case f == nil:
			return d.Skip()
		}
		err := d.inside(f.name, f.decode, unsafe.Add(p, f.offset))
		if f.selects {
			selector, ok := reflect.TypeAssert[Selector](reflect.NewAt(o.typ, p))
			wanted = !ok || selector.Wanted()
		}
		return err
	})
}

func (o *objectDecoder) find(key []byte) *fieldDecoder {
	if len(key) >= len(o.byLength) {
		return nil
	}
	candidates := o.byLength[len(key)]
	for i := range candidates {
		if candidates[i].name == string(key) {
			return &candidates[i]
		}
	}
	return nil
}
