package rehearsal

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/dovetail/dovetail/internal/engine"
	"github.com/dovetail/dovetail/internal/sql/syntax"
	"github.com/dovetail/dovetail/internal/table/catalog"
)

// readers is the SQL that could read what the present statement writes. It is safe for concurrent use.
type readers struct {
	mu        sync.Mutex
	rest      string // of the script
	knowsRest bool
	views     []string // the statements that have defined temporary views
}

func (r *readers) setRest(rest string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.rest = rest
	r.knowsRest = true
}

func (r *readers) addView(definition string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.views = append(r.views, definition)
}

// mayRead reports false only if it is sure that no later statement reads the target.
func (r *readers) mayRead(target engine.WriteTarget) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.knowsRest {
		return true
	}
	if r.rest == "" {
		return false
	}
	if target.Managed == nil {
		return true // A path has too many spellings to look for.
	}
	stored, err := storedViews(target.Catalog)
	if err != nil {
		return true
	}
	warehouse := filepath.Base(target.Catalog.Folder(catalog.DefaultDatabase))
	texts := slices.Concat([]string{r.rest}, r.views, stored)
	return slices.ContainsFunc(texts, func(sql string) bool { return mayName(sql, target.Managed.Table, warehouse) })
}

// mayName reports whether SQL may name a managed table, or a path in the warehouse with the folder name given.
// It goes by tokens, since a later statement cannot be parsed before its variables are set.
func mayName(sql, table, warehouse string) bool {
	if strings.Contains(sql, "${") { // A variable can stand for anything.
		return true
	}
	warehouse = strings.ToLower(warehouse)
	for token := range syntax.Tokens(sql) {
		token = strings.ToLower(token)
		if strings.Contains(token, warehouse) {
			return true
		}
		// A string or a quoted name may be a path, which has the table's name as one of its words.
		for word := range strings.FieldsFuncSeq(token, isNotOfTableName) {
			if word == table || word == "identifier" { // IDENTIFIER() computes a name.
				return true
			}
		}
	}
	return false
}

func isNotOfTableName(c rune) bool {
	return (c < 'a' || c > 'z') && (c < '0' || c > '9') && c != '_'
}

// storedViews returns the SQL of all the views in a catalog.
func storedViews(c catalog.Catalog) (texts []string, err error) {
	databases, err := c.Databases()
	if err != nil {
		return nil, err
	}
	for _, database := range databases {
		tables, err := c.Tables(database)
		if err != nil {
			return nil, err
		}
		for _, table := range tables {
			version, err := c.Load(catalog.Name{Database: database, Table: table})
			if err != nil {
				return nil, err
			}
			if version != nil && version.Query != nil {
				texts = append(texts, version.Query.SQL)
			}
			version.Release()
		}
	}
	return texts, nil
}
