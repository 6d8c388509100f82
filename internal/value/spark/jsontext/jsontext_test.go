package jsontext_test

import (
	"encoding/json"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/dovetail/dovetail/internal/value/spark/jsontext"
)

func decode(v jsontext.Value) any {
	switch v.Kind() {
	case jsontext.Object:
		object := map[string]any{}
		for name, value := range v.Members() {
			object[name.Text()] = decode(value)
		}
		return object
	case jsontext.Array:
		array := []any{}
		for element := range v.Elements() {
			array = append(array, decode(element))
		}
		return array
	case jsontext.String:
		return v.Text()
	case jsontext.Boolean:
		return v == "true"
	case jsontext.Null:
		return nil
	default:
		return json.Number(v)
	}
}

func TestDamagedDocumentsReadAsInTheStandardLibrary(t *testing.T) {
	const document, alphabet = `{"a" : [1, -0.5e+3, [ ], {}, [[true]], null], "b\n\u00e4": {"c": "x\"]}\\", "": 10 } }`, `{}[]",:\ 01.eE-u` + "\n"
	random, valid := rand.New(rand.NewPCG(1, 2)), 0
	for range 20_000 {
		text := document
		for range 1 + random.IntN(2) {
			at := 1 + random.IntN(len(text)-1)
			text = text[:at] + string(alphabet[random.IntN(len(alphabet))])[:random.IntN(2)] + text[at+random.IntN(2):]
		}
		var want any
		decoder := json.NewDecoder(strings.NewReader(text))
		decoder.UseNumber()
		err := decoder.Decode(&want)
		v, ok := jsontext.First(text, false)
		if ok != (err == nil) || ok && !reflect.DeepEqual(decode(v), want) {
			t.Fatalf("%s: got %q, %v, and want %v, %v", text, v, ok, want, err)
		}
		if ok {
			valid++
		}
	}
	if valid < 1000 {
		t.Errorf("only %d documents were valid", valid)
	}
}

func TestDepthIsBounded(t *testing.T) {
	for depth, want := range map[int]bool{1000: true, 1001: false, 10_000_000: false} {
		if _, ok := jsontext.First(strings.Repeat("[", depth)+strings.Repeat("]", depth), false); ok != want {
			t.Errorf("depth %d: got %v", depth, ok)
		}
	}
}
