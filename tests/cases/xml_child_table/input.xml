<garden site="North">
  <bed name="herbs"><plant count="3">sage</plant><plant>dill</plant></bed>
  <bed name="fallow"/>
  <bed name="roots"><plant count="+012">beet, red</plant></bed>
</garden>
