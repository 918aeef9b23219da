package capability

import (
	"fmt"
	"reflect"
	"time"
)

// copyable returns an error unless clone can copy every value of the types.
func copyable(types ...reflect.Type) error {
	seen := map[reflect.Type]bool{}
	for _, t := range types {
		if part := uncopyablePart(t, seen); part != "" {
			return fmt.Errorf("type %s cannot be copied, because of %s; use plain data, and keep the rest inside a tool's function", t, part)
		}
	}
	return nil
}

func uncopyablePart(t reflect.Type, seen map[reflect.Type]bool) string {
	if seen[t] || isFlat(t) {
		return ""
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Map:
		if part := uncopyablePart(t.Key(), seen); part != "" {
			return part
		}
		return uncopyablePart(t.Elem(), seen)
	case reflect.Pointer, reflect.Slice, reflect.Array:
		return uncopyablePart(t.Elem(), seen)
	case reflect.Struct:
		for field := range t.Fields() {
			if !isOpen(field) && !isFlat(field.Type) {
				return fmt.Sprintf("the unexported field %s of %s", field.Name, t)
			}
			if part := uncopyablePart(field.Type, seen); part != "" {
				return part
			}
		}
		return ""
	}
	return fmt.Sprintf("the %s type %s", t.Kind(), t)
}

// isOpen reports whether reflection can set the field, or its exported fields.
func isOpen(field reflect.StructField) bool {
	return field.IsExported() || field.Anonymous && field.Type.Kind() == reflect.Struct
}

// isFlat reports whether assignment copies all that can change in a value.
func isFlat(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map, reflect.Interface, reflect.Func, reflect.Chan, reflect.UnsafePointer:
		return false
	case reflect.Array:
		return isFlat(t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			if !isFlat(field.Type) {
				return t == reflect.TypeFor[time.Time]()
			}
		}
	}
	return true
}

// clone returns a deep copy of a value whose type is copyable.
func clone[T any](value T) T {
	copies{}.detach(reflect.ValueOf(&value).Elem())
	return value
}

// copies holds the copy of each pointer, slice and map met so far, so that a
// value that refers to itself is copied once.
type copies map[reference]reflect.Value

type reference struct {
	typ     reflect.Type
	address any
	length  int
}

// detach replaces, in place, everything that v refers to with a copy.
func (c copies) detach(v reflect.Value) {
	switch v.Kind() {
	case reflect.Struct:
		for field, value := range v.Fields() {
			if isOpen(field) {
				c.detach(value)
			}
		}
	case reflect.Array:
		c.detachElements(v)
	case reflect.Pointer, reflect.Slice, reflect.Map:
		if !v.IsNil() {
			v.Set(c.copyOf(v))
		}
	}
}

func (c copies) detachElements(v reflect.Value) {
	if !isFlat(v.Type().Elem()) {
		for i := range v.Len() {
			c.detach(v.Index(i))
		}
	}
}

// copyOf copies a pointer, slice or map that is not nil.
func (c copies) copyOf(v reflect.Value) reflect.Value {
	key := reference{typ: v.Type(), address: v.UnsafePointer()}
	if v.Kind() == reflect.Slice {
		key.length = v.Len()
	}
	if known, ok := c[key]; ok {
		return known
	}
	switch v.Kind() {
	case reflect.Pointer:
		c[key] = reflect.New(v.Type().Elem())
		c[key].Elem().Set(v.Elem())
		c.detach(c[key].Elem())
	case reflect.Slice:
		c[key] = reflect.MakeSlice(v.Type(), v.Len(), v.Len())
		reflect.Copy(c[key], v)
		c.detachElements(c[key])
	default:
		out := reflect.MakeMapWithSize(v.Type(), v.Len())
		c[key] = out
		for k, element := range v.Seq2() {
			out.SetMapIndex(c.detached(k), c.detached(element))
		}
	}
	return c[key]
}

// detached is detach for a value that cannot be set.
func (c copies) detached(v reflect.Value) reflect.Value {
	out := reflect.New(v.Type()).Elem()
	out.Set(v)
	c.detach(out)
	return out
}
