"""The XML parser, and ElementTree over it."""

import copy
import unittest
from xml.etree import ElementTree
from xml.parsers import expat

raises = unittest.TestCase().assertRaisesRegex


def events(document, step):
    found = []
    parser = expat.ParserCreate(namespace_separator=" ")
    parser.SetParamEntityParsing(expat.XML_PARAM_ENTITY_PARSING_ALWAYS)
    parser.StartElementHandler = lambda name, attributes: found.append((name, attributes, parser.CurrentLineNumber))
    parser.CharacterDataHandler = found.extend
    parser.ElementDeclHandler = lambda name, model: found.append(model)
    subset = b"<!ENTITY % type 'NMTOKEN'><![INCLUDE[<!ATTLIST r d %type; ' x '>]]><![IGNORE[<![ ! ]]>]]>"
    parser.ExternalEntityRefHandler = lambda context, *_: parser.ExternalEntityParserCreate(context).Parse(subset, True)
    for start in range(0, len(document), step):
        parser.Parse(document[start : start + step])
    parser.Parse(b"", True)
    return found


source = """<?xml version="1.0" encoding="{}"?>\r
<!DOCTYPE r SYSTEM "r.dtd" [<!ELEMENT r (a|b)*><!ENTITY e "é<p:a/>">]>
<r xmlns:p="urn:p" v="1\t&lt;">&e;<![CDATA[]]]>&#x41;</r>"""
model = (5, 2, None, ((4, 0, "a", ()), (4, 0, "b", ())))
expected = [model, ("r", {"v": "1 <", "d": "x"}, 3), "é", ("urn:p a", {}, 3), "]", "A"]
for encoding in "utf-8", "utf-16", "iso-8859-1", "cp850":
    for step in 1, 5, 1000:
        assert events(source.format(encoding).encode(encoding), step) == expected

laughs = "".join(f"<!ENTITY e{level + 1} '{f'&e{level};' * 10}'>" for level in range(9))
for document, message in [
    ("<a><b></a>", "mismatched tag: line 1, column 8"),
    ("<a>\n\0</a>", "invalid token.*line 2, column 0"),
    ("<a b='1' b='2'/>", "duplicate attribute: line 1, column 9"),
    ("<p:a/>", "unbound prefix"),
    ("<a/><a/>", "junk after document element"),
    ("<!DOCTYPE a [<!ENTITY e '&e;'>]><a>&e;</a>", "recursive entity reference"),
    (f"<!DOCTYPE a [<!ENTITY e0 '{'ha' * 500}'>{laughs}]><a>&e9;</a>", "amplification"),
]:
    with raises(ElementTree.ParseError, message):
        ElementTree.fromstring(document)

root = ElementTree.fromstring("<a x='1'>one<!-- c -->\ntwo<b>three</b>four<b/></a>")
assert list(root.itertext()) == ["one\ntwo", "three", "four"]
assert root.findtext("b") == "three" and len(root.findall(".//b")) == 2
assert ElementTree.tostring(copy.deepcopy(root)) == b'<a x="1">one\ntwo<b>three</b>four<b /></a>'
assert sum(1 for _ in ElementTree.fromstring("<a>" * 20_000 + "</a>" * 20_000).iter()) == 20_000
print("ok")
