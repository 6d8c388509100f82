package settings

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"
)

// propertySpace is the white space of a properties file.
const propertySpace = " \t\f"

// ParseProperties reads the syntax of Java's properties files, which spark-defaults.conf has.
// As in Spark, values lose the spaces around them. An error gives a line's number, and never its text.
func ParseProperties(text string) (map[string]string, error) {
	text = strings.TrimPrefix(text, "\uFEFF")
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n")
	properties := map[string]string{}
	for i := 0; i < len(lines); i++ {
		line := strings.TrimLeft(lines[i], propertySpace)
		if line == "" || line[0] == '#' || line[0] == '!' {
			continue
		}
		for isContinued(line) {
			line = line[:len(line)-1]
			if i+1 < len(lines) {
				i++
				line += strings.TrimLeft(lines[i], propertySpace)
			}
		}
		rawKey, rawValue := cutProperty(line)
		key, isKeyValid := unescapeProperty(rawKey)
		value, isValueValid := unescapeProperty(rawValue)
		if !isKeyValid || !isValueValid {
			return nil, fmt.Errorf(`line %d: \u must be followed by four hexadecimal digits`, i+1)
		}
		properties[key] = strings.Trim(value, propertySpace)
	}
	return properties, nil
}

// isContinued reports whether a line ends in a backslash that is not itself escaped.
func isContinued(line string) bool {
	backslashes := len(line) - len(strings.TrimRight(line, `\`))
	return backslashes%2 == 1
}

// cutProperty ends the key at the first space, = or : that is not escaped.
func cutProperty(line string) (key, value string) {
	end := 0
	for end < len(line) && strings.IndexByte("=:"+propertySpace, line[end]) < 0 {
		if line[end] == '\\' {
			end++
		}
		end++
	}
	value = strings.TrimLeft(line[end:], propertySpace)
	if value != "" && (value[0] == '=' || value[0] == ':') {
		value = value[1:]
	}
	return line[:end], value
}

// unescapeProperty works in UTF-16, because two \u escapes can be the halves of one character.
func unescapeProperty(text string) (string, bool) {
	var units []uint16
	runes := []rune(text)
	for i := 0; i < len(runes); i++ {
		c := runes[i]
		if c == '\\' {
			i++
			c = runes[i]
			if at := strings.IndexRune("tnrf", c); at >= 0 {
				c = rune("\t\n\r\f"[at])
			} else if c == 'u' {
				digits := string(runes[i+1 : min(i+5, len(runes))])
				unit, err := strconv.ParseUint(digits, 16, 16)
				if err != nil || len(digits) != 4 {
					return "", false
				}
				units = append(units, uint16(unit))
				i += 4
				continue
			}
		}
		units = utf16.AppendRune(units, c)
	}
	return string(utf16.Decode(units)), true
}
