<?xml version="1.0" encoding="utf-8"?><testsuites name="pytest tests"><testsuite name="pytest" errors="3" failures="2" skipped="2" tests="10" time="0.125" timestamp="2026-12-25T19:01:06.008452+00:00"><testcase classname="test_capitals" name="test_capital[Norway-Oslo]" time="0.002"><properties><property name="input" value="Capital of Norway?" /><property name="output" value="Oslo" /><property name="expected" value="Oslo" /></properties></testcase><testcase classname="test_capitals" name="test_capital[Kenya-Nairobi]" time="0.004"><properties><property name="input" value="Capital of Kenya?" /><property name="output" value="Mombasa" /><property name="expected" value="Nairobi" /></properties><failure message="AssertionError: assert 'Mombasa' == 'Nairobi'&#10;  &#10;  - Nairobi&#10;  + Mombasa">test_capitals.py:6: in test_capital
    assert REPLIES[country] == city
E   AssertionError: assert 'Mombasa' == 'Nairobi'
E     
E     - Nairobi
E     + Mombasa</failure></testcase><testcase classname="test_capitals" name="test_capital[Japan-Tokyo]" time="0.001"><properties><property name="input" value="Capital of Japan?" /><property name="output" value="Tokyo" /><property name="expected" value="Tokyo" /></properties></testcase><testcase classname="test_capitals" name="test_tone" time="0.001"><error message="failed on setup with &quot;ConnectionError: no model is served&quot;">test_capitals.py:8: in server
    def server(): raise ConnectionError("no model is served")
                  ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
E   ConnectionError: no model is served</error></testcase><testcase classname="test_capitals" name="test_long_context" time="0.000"><skipped type="pytest.skip" message="needs a key">test_capitals.py:10: needs a key</skipped></testcase><testcase classname="test_capitals" name="test_spelling" time="0.001"><skipped type="pytest.xfail" message="known weakness" /></testcase><testcase classname="test_capitals" name="test_fails_then_teardown_fails" time="0.001"><failure message="assert 1 == 2">test_capitals.py:18: in test_fails_then_teardown_fails
    def test_fails_then_teardown_fails(untidy): assert 1 == 2
                                                ^^^^^^^^^^^^^
E   assert 1 == 2</failure></testcase><testcase classname="test_capitals" name="test_fails_then_teardown_fails" time="0.000"><error message="failed on teardown with &quot;OSError: could not tidy&quot;">test_capitals.py:17: in untidy
    raise OSError("could not tidy")
E   OSError: could not tidy</error></testcase><testcase classname="test_capitals" name="test_passes_then_teardown_fails" time="0.001"><error message="failed on teardown with &quot;OSError: could not tidy&quot;">test_capitals.py:17: in untidy
    raise OSError("could not tidy")
E   OSError: could not tidy</error></testcase><testcase classname="test_capitals.TestFormat" name="test_is_json" time="0.001" /></testsuite></testsuites>