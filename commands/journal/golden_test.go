package journal

import (
	"encoding/hex"
	"flag"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kurirhq/kurir/domain"
)

var update = flag.Bool("update", false, "add today's encodings to the golden file")

const goldenFile = "testdata/facts.golden"

// The golden file has a line for each encoding that a fact has ever had: its
// name, the record in hex, and the fields that it holds. Lines are only added.
func TestStoredFactsStayReadable(t *testing.T) {
	text, err := os.ReadFile(goldenFile)
	require.NoError(t, err)
	lines := strings.Split(strings.TrimSpace(string(text)), "\n")
	for _, line := range lines {
		words := strings.Fields(line)
		data, err := hex.DecodeString(words[1])
		require.NoError(t, err)
		record, err := decode(Record{Type: words[0], Data: data})
		require.NoError(t, err)
		assert.Subset(t, leaves("", reflect.ValueOf(record.facts[0])), words[2:], "%s has lost or changed a field", words[0])
	}

	for _, name := range slices.Sorted(maps.Keys(factTypes)) {
		fact, counter := reflect.New(factTypes[name]), 0
		fill(fact.Elem(), &counter)
		var b Batch
		_, err := b.Add(fact.Interface().(domain.Fact))
		require.NoError(t, err)
		record := b.seal()[0]
		back, err := decode(record)
		require.NoError(t, err)
		require.Equal(t, fact.Interface(), back.facts[0], "two fields of %s may share a number", name)

		line := fmt.Sprintf("%s %x %s", name, record.Data, strings.Join(leaves("", fact), " "))
		if !slices.Contains(lines, line) {
			assert.True(t, *update, "%s is encoded in a new way; if a field was added, run this test with -update", name)
			lines = append(lines, line)
		}
	}
	if *update {
		require.NoError(t, os.WriteFile(goldenFile, []byte(strings.Join(lines, "\n")+"\n"), 0o600))
	}
}

// fill gives every stored field a value of its own.
func fill(v reflect.Value, counter *int) {
	*counter++
	switch {
	case v.Kind() == reflect.Struct:
		for field, value := range v.Fields() {
			if field.Tag.Get("cbor") != "-" {
				fill(value, counter)
			}
		}
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), counter)
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0), counter)
	case v.Kind() == reflect.Array:
		fill(v.Index(0), counter)
	case v.Kind() == reflect.String:
		v.SetString(fmt.Sprint("s", *counter))
	case v.Kind() == reflect.Bool:
		v.SetBool(true)
	default:
		v.Set(reflect.ValueOf(*counter).Convert(v.Type()))
	}
}

// leaves lists what fill sets, as path=value.
func leaves(path string, v reflect.Value) (all []string) {
	switch {
	case v.Kind() == reflect.Struct:
		for field, value := range v.Fields() {
			all = append(all, leaves(strings.TrimPrefix(path+"."+field.Name, "."), value)...)
		}
		return all
	case v.IsZero():
		return nil
	case v.Kind() == reflect.Pointer:
		return leaves(path, v.Elem())
	case v.Kind() == reflect.Slice || v.Kind() == reflect.Array:
		return leaves(path, v.Index(0))
	case v.CanInt():
		return []string{fmt.Sprint(path, "=", v.Int())}
	}
	return []string{fmt.Sprintf("%s=%v", path, v)}
}
