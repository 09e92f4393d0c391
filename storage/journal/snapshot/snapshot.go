// Package snapshot turns a value into bytes and back, with all of its fields, exported or not. It is not an API.
//
// It goes by the value's type, so a field that someone adds is saved without anyone thinking of it. For the
// same reason, the bytes mean something only to the very program that wrote them.
//
// Pointers to one value still point to one value afterwards. Anything else that shares memory, such as two
// slices of one array or a pointer to an element, comes back as separate copies. The only interface that it
// can follow is [record.Body]. Any other interface, function or channel is an error unless it is nil.
package snapshot

import (
	"encoding/binary"
	"fmt"
	"math"
	"reflect"
	"time"

	"github.com/fx/fx/messages/record"
)

// Append adds the value that pointer points to to data.
func Append(data []byte, pointer any) ([]byte, error) {
	e := encoder{data: data, numbers: map[target]uint64{}}
	e.value(reflect.ValueOf(pointer).Elem())
	return e.data, e.err
}

// Read sets the zero value that pointer points to from the start of data, and returns the rest. The value's
// strings are parts of data.
func Read(data string, pointer any) (rest string, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("this is no snapshot of a %T: %v", pointer, cause)
		}
	}()

	d := decoder{data: data}
	d.value(reflect.ValueOf(pointer).Elem())
	return d.data, nil
}

// field returns a struct's field in a form that can be read and set even if it is not exported.
func field(v reflect.Value, index int) reflect.Value {
	f := v.Field(index)
	return reflect.NewAt(f.Type(), f.Addr().UnsafePointer()).Elem()
}

func canBeNil(kind reflect.Kind) bool {
	switch kind {
	case reflect.Pointer, reflect.Slice, reflect.Map, reflect.Interface, reflect.Func, reflect.Chan:
		return true
	default:
		return false
	}
}

// target is what a pointer points to. A struct and its first field have the same address.
type target struct {
	address uintptr
	of      reflect.Type
}

type encoder struct {
	data []byte
	// numbers counts the targets from 1, in the order in which they were first met.
	numbers map[target]uint64
	err     error
}

func (e *encoder) number(n uint64) { e.data = binary.AppendUvarint(e.data, n) }

func (e *encoder) flag(set bool) {
	if set {
		e.number(1)
	} else {
		e.number(0)
	}
}

func (e *encoder) text(s string) {
	e.number(uint64(len(s)))
	e.data = append(e.data, s...)
}

// value takes a value that is addressable.
func (e *encoder) value(v reflect.Value) {
	kind := v.Kind()
	if canBeNil(kind) {
		e.flag(v.IsNil())
		if v.IsNil() {
			return
		}
	}

	switch {
	case kind == reflect.Bool:
		e.flag(v.Bool())
	case v.CanInt():
		e.number(uint64(v.Int()))
	case v.CanUint():
		e.number(v.Uint())
	case v.CanFloat():
		e.number(math.Float64bits(v.Float()))
	case kind == reflect.String:
		e.text(v.String())
	case kind == reflect.Slice:
		e.slice(v)
	case kind == reflect.Map:
		e.entries(v)
	case kind == reflect.Struct:
		e.fields(v)
	case kind == reflect.Pointer:
		e.pointer(v)
	case v.Type() == reflect.TypeFor[record.Body]():
		body, _ := reflect.TypeAssert[record.Body](v)
		e.text(body.Kind())
		e.pointer(v.Elem())
	default:
		e.err = fmt.Errorf("a snapshot cannot hold a %s", v.Type())
	}
}

func (e *encoder) slice(v reflect.Value) {
	e.number(uint64(v.Len()))

	if v.Type().Elem().Kind() == reflect.Uint8 {
		e.data = append(e.data, v.Bytes()...)
		return
	}
	for i := range v.Len() {
		e.value(v.Index(i))
	}
}

func (e *encoder) entries(v reflect.Value) {
	e.number(uint64(v.Len()))

	key := reflect.New(v.Type().Key()).Elem()
	element := reflect.New(v.Type().Elem()).Elem()
	for entry := v.MapRange(); entry.Next(); {
		key.SetIterKey(entry)
		element.SetIterValue(entry)
		e.value(key)
		e.value(element)
	}
}

func (e *encoder) fields(v reflect.Value) {
	// A time's fields lead to the time zone, which belongs to the process.
	if moment, ok := reflect.TypeAssert[*time.Time](v.Addr()); ok {
		e.flag(moment.IsZero())
		e.number(uint64(moment.UnixNano()))
		return
	}

	for i := range v.NumField() {
		e.value(field(v, i))
	}
}

// pointer writes the number of a target that has been written already, or else 0 and the target.
func (e *encoder) pointer(v reflect.Value) {
	to := target{address: v.Pointer(), of: v.Type()}

	e.number(e.numbers[to])
	if e.numbers[to] == 0 {
		e.numbers[to] = uint64(len(e.numbers) + 1)
		e.value(v.Elem())
	}
}

// decoder mirrors encoder. It panics if the data ends too soon.
type decoder struct {
	data     string
	pointers []reflect.Value
}

func (d *decoder) take(count int) string {
	taken := d.data[:count]
	d.data = d.data[count:]
	return taken
}

func (d *decoder) number() uint64 {
	n, size := binary.Uvarint([]byte(d.data[:min(len(d.data), binary.MaxVarintLen64)]))
	d.take(max(size, 1))
	return n
}

func (d *decoder) flag() bool { return d.number() == 1 }

func (d *decoder) text() string { return d.take(int(d.number())) }

// value takes a zero value that can be set.
func (d *decoder) value(v reflect.Value) {
	kind := v.Kind()
	if canBeNil(kind) && d.flag() {
		return
	}

	switch {
	case kind == reflect.Bool:
		v.SetBool(d.flag())
	case v.CanInt():
		v.SetInt(int64(d.number()))
	case v.CanUint():
		v.SetUint(d.number())
	case v.CanFloat():
		v.SetFloat(math.Float64frombits(d.number()))
	case kind == reflect.String:
		v.SetString(d.text())
	case kind == reflect.Slice:
		d.slice(v)
	case kind == reflect.Map:
		d.entries(v)
	case kind == reflect.Struct:
		d.fields(v)
	case kind == reflect.Pointer:
		v.Set(d.pointer(v.Type()))
	default:
		v.Set(d.pointer(reflect.TypeOf(record.New(d.text()))))
	}
}

func (d *decoder) slice(v reflect.Value) {
	if v.Type().Elem().Kind() == reflect.Uint8 {
		v.SetBytes([]byte(d.text()))
		return
	}

	length := int(d.number())
	v.Set(reflect.MakeSlice(v.Type(), length, length))
	for i := range length {
		d.value(v.Index(i))
	}
}

func (d *decoder) entries(v reflect.Value) {
	length := int(d.number())
	v.Set(reflect.MakeMapWithSize(v.Type(), length))

	key := reflect.New(v.Type().Key()).Elem()
	element := reflect.New(v.Type().Elem()).Elem()
	for range length {
		key.SetZero()
		element.SetZero()
		d.value(key)
		d.value(element)
		v.SetMapIndex(key, element)
	}
}

func (d *decoder) fields(v reflect.Value) {
	if moment, ok := reflect.TypeAssert[*time.Time](v.Addr()); ok {
		isZero := d.flag()
		nanoseconds := int64(d.number())
		if !isZero {
			*moment = time.Unix(0, nanoseconds)
		}
		return
	}

	for i := range v.NumField() {
		d.value(field(v, i))
	}
}

func (d *decoder) pointer(of reflect.Type) reflect.Value {
	if number := d.number(); number > 0 {
		return d.pointers[number-1]
	}

	made := reflect.New(of.Elem())
	d.pointers = append(d.pointers, made)
	d.value(made.Elem())
	return made
}
