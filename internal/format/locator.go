package format

// A Locator says where files have a field, in a table whose columns can be renamed.
// Its zero value finds the field by its name.
type Locator struct {
	// ID, if it is not 0, is the field id. It alone counts in a file that has ids.
	ID int32
	// Names are those that it may have in any other file. If Unnamed, such a file cannot be read.
	Names   []string
	Unnamed bool
	// UUID makes 16 stored bytes a string.
	UUID bool
	// Refusal, if it is set, is why a file that lacks the field cannot be read.
	Refusal string
	// Required makes a NULL in it an error.
	Required bool
	Parts    []Locator // nil, or one for each part of the field's type
}

// Part returns the locator of a part of a nested field.
func (l Locator) Part(i int) Locator {
	if l.Parts == nil {
		return Locator{}
	}
	return l.Parts[i]
}
